"""IMU, GNSS, wheel odometry and cone detections against geometry, and their noise."""

import math

import numpy as np
import pytest
from pytest import approx
from rasterio.warp import transform

from support.commands import write
from support.driving import G, every_level, lone
from vdsim_ros import InputError


def readings(sim, topic, count):
    return np.array([(sim.advance(0.005), sim.sense("ego", topic))[1] for _ in range(count)])


@every_level
def test_an_imu_at_rest_feels_gravity_alone_also_after_a_reset_or_a_teleport(level):
    slope = {"terrain": {"type": "inclined", "grade": 0.15}}
    sim = lone(slope, level=level, sensors=[{"type": "imu", "pose": {"x": 2, "z": 1}}])
    for change in (sim.reset, lambda: sim.teleport("ego", 30, 5, 1.0), sim.reset):
        sim.command("ego", throttle=1, steer=0.2)
        sim.advance(2)
        change()
        force = np.vstack([sim.sense("ego", "imu"), readings(sim, "imu", 50)])[:, :3]
        assert np.linalg.norm(force, axis=1) == approx(G, abs=0.1)
        assert force[:, 0] == approx(-G * math.sin(sim.state("ego")["pitch"]), abs=0.1)


@every_level
def test_an_imu_feels_the_second_derivative_of_its_own_position(level):
    pose = {"x": 3.0, "y": 0.7, "z": 0.0, "yaw_deg": 90}
    driver = {"speed": 12, "steer": [[0, 0], [1, 0.08], [2, -0.08]]}
    sim = lone(
        level=level,
        start={"speed": 12},
        driver=driver,
        sensors=[{"type": kind, "pose": pose} for kind in ("imu", "gnss")],
    )
    sim.advance(1.4)
    places, felt = [], []
    for _ in range(3):
        sim.advance(0.005)
        lat, lon, _ = sim.sense("ego", "gnss")
        places.append(complex(6378137 * math.radians(lon), 6335439.327 * math.radians(lat)))
        felt.append((sim.sense("ego", "imu"), sim.state("ego")))
    imu, state = felt[1]
    exact = (places[0] - 2 * places[1] + places[2]) / 0.005**2 * np.exp(-1j * state["yaw"]) / 1j
    tilt = G * complex(math.sin(state["roll"]), math.sin(state["pitch"]))
    assert complex(*imu[:2]) == approx(exact + tilt, abs=0.05)
    assert imu[5] == approx(state["yaw_rate"])
    assert 2 * math.atan2(imu[8], imu[9]) == approx(state["yaw"] + math.pi / 2, abs=1e-3)


def test_gnss_agrees_with_proj():
    origin = {"lat": -33.9, "lon": 151.2, "alt": 0}
    sim = lone({"origin": origin}, start={"x": 700, "y": -400}, sensors=[{"type": "gnss"}])
    (lon,), (lat,) = transform(
        "+proj=aeqd +lat_0=-33.9 +lon_0=151.2 +ellps=WGS84", "EPSG:4326", [700], [-400]
    )
    found = sim.sense("ego", "gnss")
    assert found[:2] == approx([lat, lon], abs=1e-8)  # a millimetre
    assert found[2] == approx((700**2 + 400**2) / 2 / 6.371e6, abs=1e-3)


def test_wheel_odometry_is_exact_without_slip_and_drifts_with_it():
    def drift(level, mu, **driver):
        sim = lone(
            {"terrain": {"mu": mu}},
            level=level,
            start={"x": 5, "yaw": 1},
            driver=driver,
            sensors=[{"type": "wheel_odometry"}],
        )
        sim.advance(8)
        return math.dist(
            sim.sense("ego", "wheel_odom")[:2], [sim.state("ego")[axis] for axis in "xy"]
        )

    assert drift("K", 1, speed=5, steer=0.2) < 0.05
    assert drift("L2", 1, speed=3) < 0.1
    assert drift("L2", 0.2, throttle=1) > 20


def test_noise_has_its_size_and_follows_from_the_seed_and_tick_alone():
    sensors = [{"type": "imu", "noise": 0.3, "gyro_noise": 0.02}, {"type": "gnss", "noise": 2}]
    sim = lone({"seed": 4}, sensors=sensors)
    found = readings(sim, "imu", 1500)
    assert found[:, :6].std(axis=0) == approx([0.3] * 3 + [0.02] * 3, rel=0.08)
    assert abs(np.corrcoef(found[1:, 0], found[:-1, 0])[0, 1]) < 0.1
    for seed in (4, 5):
        other = lone({"seed": seed}, sensors=sensors[::-1])
        other.advance(7.5)
        assert (other.sense("ego", "imu") == found[-1]).all() == (seed == 4)


def test_cone_detections_keep_to_range_and_view_and_miss_their_share():
    cones = write(
        "cones.csv", "tag,x,y\nblue,6,2\nyellow,4,-1\norange,30,0\nblue,2,6\nbig_orange,-3,0"
    )
    keys = {"type": "cones", "fov_deg": 90, "pose": {"x": 1, "z": 0.5}}
    seen = lone({"cones": cones}, sensors=[keys]).sense("ego", "cones")
    assert seen == approx(np.array([[3, -1, -0.5, 2], [5, 2, -0.5, 1]]))
    sim = lone({"cones": cones}, sensors=[keys | {"miss": 0.25}])
    counts = [(sim.advance(0.005), len(sim.sense("ego", "cones")))[1] for _ in range(800)]
    assert np.mean(counts) == approx(1.5, abs=0.07)


@pytest.mark.parametrize(
    ("sensor", "cause"),
    [
        ({"type": "lidr"}, "did you mean 'lidar'"),
        ({}, "unknown sensor type"),
        ({"type": "imu", "beams": 3}, "did you mean `type: lidar`"),
        ({"type": "imu", "topic": "my imu"}, "topic: expected a ROS name"),
    ],
)
def test_a_bad_sensor_is_refused(sensor, cause):
    with pytest.raises(InputError, match=cause):
        lone(sensors=[sensor])
