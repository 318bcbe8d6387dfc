"""Odometry that drifts says by how much."""

import numpy as np
import pytest

from support.driving import ROOT, lone
from vdsim_ros.topics.bag.reader import BagReader
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.vehicle import VehicleMessages

PLANAR = [0, 7, 35]  # the places of x, y and yaw in a covariance


def pose_of(odometry):
    at, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
    return at.x, at.y, 2 * np.arctan2(turn.z, turn.w)


def twist_of(odometry):
    twist = odometry.twist.twist
    return twist.linear.x, twist.linear.y, twist.angular.z


def check_covered(reckoned, true, noise=0):
    """Give the errors of the pose and their standard deviations, once these are seen to cover."""
    errors = np.subtract([*map(pose_of, reckoned)], [*map(pose_of, true)])
    errors[:, 2] = np.angle(np.exp(1j * errors[:, 2]))
    claimed = np.sqrt([each.pose.covariance[PLANAR] for each in reckoned])
    assert (np.abs(errors) <= claimed + 1e-6).all() and (claimed > 0).all()
    assert (np.diff(claimed, axis=0) >= 0).all()
    slips = np.subtract([*map(twist_of, reckoned)], [*map(twist_of, true)])
    doubts = np.sqrt([each.twist.covariance[PLANAR] for each in reckoned])
    assert (np.abs(slips) <= doubts * (5 if noise else 1) + 1e-6).all() and (doubts > 0).all()
    return errors, claimed


def test_a_bags_variances_cover_the_drift_and_are_not_far_above_it(vdsim, tmp_path):
    scene = ROOT / "test/data/odom_covariance.yaml"
    assert vdsim("run", scene, "--bag", "-o", "out").status == 0
    with BagReader(tmp_path / "out") as bag:
        reckoned, true = (
            [
                bag.decode(each, data)
                for each, _, data in bag.messages(c for c in bag.connections if c.topic == topic)
            ]
            for topic in ("/ego/odom", "/ego/ground_truth")
        )
    errors, claimed = check_covered(reckoned, true)
    drift = np.hypot(*errors[:, :2].T).max()
    assert drift > 0.3 and claimed[-1, 0] < 1.1 * drift
    assert not any(each.pose.covariance.any() for each in true)


def heard(sim, messages, seconds):
    found = {"/ego/odom": [], "/ego/wheel_odom": [], "/ego/ground_truth": []}
    for _ in range(round(seconds * 50)):
        sim.advance(0.02)
        messages.measure(sim.ticks, 0, sim.traffic, found)
        for name, data in messages.due(0, found):
            found[name].append(typestore().deserialize_cdr(data, "nav_msgs/msg/Odometry"))
    return found.values()


def drifting(mu, **entry):
    sensors = [{"type": "wheel_odometry", "rate": 50, "noise": 0.05}]
    ros = {"localization": "external", "base_offset": {"x": 1.2, "y": 0.3}}
    sim = lone({"rate": 50, "terrain": {"mu": mu}}, sensors=sensors, ros=ros, **entry)
    return sim, VehicleMessages(sim.cars["ego"])


@pytest.mark.parametrize("level", ["K", "L1", "L2"])
def test_wheelspin_and_a_slide_on_ice_are_covered_too(level):
    pedals = {"throttle": [[3, 1], [3.1, 0]], "brake": [[3, 0], [3.1, 1]], "steer": 0.2}
    sim, messages = drifting(0.15, level=level, driver=pedals, start={"speed": 8, "yaw": 3})
    odom, wheel_odom, true = heard(sim, messages, 6)
    errors, _ = check_covered(odom, true)
    check_covered(wheel_odom, true, noise=0.05)
    assert level == "K" or np.abs(errors[:, :2]).max() > 5


def test_a_turned_sensor_has_the_doubt_of_wheelspin_on_its_own_axis():
    sensors = [{"type": "wheel_odometry", "rate": 50, "frame": "turned", "pose": {"yaw_deg": 90}}]
    sim = lone({"rate": 50, "terrain": {"mu": 0.1}}, sensors=sensors, driver={"throttle": 1})
    _, (*_, last), _ = heard(sim, VehicleMessages(sim.cars["ego"]), 2)
    spin = -twist_of(last)[1] - sim.state("ego")["vx"]
    assert spin > 5 and np.sqrt(last.twist.covariance[[0, 7]]) == pytest.approx([0.01, spin])


def test_a_teleport_is_no_drift():
    sim, messages = drifting(1, level="K", driver={"speed": 5, "steer": 0.1})
    heard(sim, messages, 1)
    sim.teleport("ego", 100, -50, yaw=2, speed=5)
    odom, _, _ = heard(sim, messages, 2)
    assert np.sqrt(odom[-1].pose.covariance[PLANAR]).max() < 0.02
