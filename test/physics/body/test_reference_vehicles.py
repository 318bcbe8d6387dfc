"""A BMW 320i against the runs of commonroad-vehicle-models, at that data's own tolerances."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.driving import (
    NO_ALIGNMENT,
    NO_LAG,
    NO_LOSSES,
    SPATIAL,
    WHEELS,
    drive,
    reference,
    slipping_levels,
    spatial_levels,
)

A, B = 1.156196, 1.422717
BMW = {
    "rate": 100,
    "chassis": {
        "mass": 1093.295,
        "wheelbase": A + B,
        "cg_to_front_axle": A,
        "cg_height": 0.5651,
        "inertia_yaw": 1791.6,
        "track_front": 1.38684,
        "track_rear": 1.36398,
    },
    "steering.ackermann": 0,
    "brakes": {"max_torque": 10_000, "front_share": 0.66},
    "drivetrain": {"gear_ratios": [1.5], "engine_rotational_inertia": 0},
    "suspension.roll_center_height": 0,
    "suspension_front": {"spring_rate": 24453, "anti_roll_rate": 3595},
    "suspension_rear": {"spring_rate": 19636, "anti_roll_rate": 1421},
    "tire": {
        "radius": 0.344,
        "spin_inertia": 1.7,
        "vertical_stiffness": 158294,
        "load_sensitivity": 0,
        "pneumatic_trail": 0,
        "lugre": {"enabled": False},  # the reference tires have no lag
        "longitudinal": {"B": 11.577, "C": 1.6411, "D": 1.1739, "E": 0.46403},
        "lateral": {"B": 15.472, "C": 1.3507, "D": 1.0489, "E": -0.0074722},
    },
}
planar_levels = pytest.mark.parametrize("level", ["L1", "L2"])


def sprung(front, rear):
    """What the spatial body needs besides, for these unsprung masses per wheel."""
    hubs = [(A, 1.38684 / 2, 0.327), (-B, 1.36398 / 2, 0.327), (0, 0, 0.5966)]
    masses, (x, y, z) = np.array([2 * front, 2 * rear, 965.711]), np.array(hubs).T
    x, z = x - masses @ x / masses.sum(), z - masses @ z / masses.sum()
    no_stops = {"spring_travel_compression_max": 1, "spring_travel_extension_max": 1}
    return {
        "chassis.inertia_roll": 207.265 + masses @ (y**2 + z**2),
        "chassis.inertia_pitch": 1565.818 + masses @ (x**2 + z**2),
        "tire.vertical_damping": 0,
        "tire.camber_stiffness": 0,
    } | {
        f"suspension_{axle}.{key}": value
        for axle, mass, damping in (("front", front, 1786.2), ("rear", rear, 1649.1))
        for key, value in no_stops.items()
        | {("unsprung_mass", mass), ("damping_compression", damping), ("damping_rebound", damping)}
    }


NO_WHEELS = {"tire.spin_inertia": 0.01}  # on two tracks, spinning wheels add to the yaw inertia
SIGNAL = {"vx": "cg_vx", "vy": "cg_vy", "ax": "cg_ax", "ay": "cg_ay"}
LOADS = [f"fz_{wheel}" for wheel in WHEELS]


class Comparison:
    def __init__(self, name, level, *settings, speed="held"):
        self.theirs = data = np.genfromtxt(
            reference(f"vehicles/{name}.csv"), delimiter=",", names=True
        )
        time, first = data["t"], float(data["vx"][0])
        driver = {"steer": np.column_stack([time, data["steer"]])}
        if speed == "free":
            driver["gear"] = 0
        else:
            driver["speed"] = first if speed == "held" else np.column_stack([time, data["vx"]])
        if "brake_torque" in data.dtype.names:
            driver["brake"] = np.column_stack([time, data["brake_torque"] / 10_000])
        plain = (NO_LOSSES, NO_LAG, NO_ALIGNMENT, BMW, *settings)
        if level in SPATIAL:
            plain += (sprung(31.896, 31.896) if "stock" in name else sprung(35.193, 28.6),)
        run = drive(time[-1], level, *plain, start={"x": -B, "speed": first}, **driver)
        self.ours = {
            name: run[SIGNAL.get(name, name)]
            for name in data.dtype.names
            if SIGNAL.get(name, name) in run
        }
        if level == "K":  # as that data defines it
            self.ours["ay"] = run["vx"] * run["yaw_rate"]
        if level in SPATIAL:  # their axes stay level
            tilt = Rotation.from_euler("YX", np.column_stack([run["pitch"], run["roll"]]))
            for kind in "va":
                level_axes = tilt.apply(np.column_stack([run[f"cg_{kind}{x}"] for x in "xyz"]))
                self.ours[f"{kind}x"], self.ours[f"{kind}y"] = level_axes.T[:2]
            self.ours["yaw_rate"] = np.gradient(run["yaw"], run["t"])
        self.position = np.hypot(run["cg_x"] - data["x"], run["cg_y"] - data["y"]).max()
        self._steady = (time >= 2.3) & (time <= 2.8)

    def _pair(self, name):
        if name != "loads":
            return self.ours[name][:, None], self.theirs[name][:, None]
        ours, theirs = (
            np.column_stack([run[each] for each in LOADS]) for run in (self.ours, self.theirs)
        )
        return ours - theirs[0], theirs - theirs[0]

    def trace(self, name):
        """In percent of the peak."""
        ours, theirs = self._pair(name)
        return 100 * np.abs(ours - theirs).max() / np.abs(theirs).max()

    def steady(self, name):
        ours, theirs = (each[self._steady].mean(axis=0) for each in self._pair(name))
        return 100 * np.abs(ours - theirs).max() / np.abs(theirs).max()


@pytest.fixture
def within(record_property):
    """Each figure is also reported: see `--junitxml`."""

    def check(name, value, bound):
        record_property(name, f"{value:.3g}")
        assert value < bound, name

    return check


@pytest.mark.parametrize("name", ["ks_steer_sweep", "ks_reverse"])
def test_the_kinematic_level_matches_the_kinematic_runs(name, within):
    run = Comparison(name, "K", speed="table")
    within("position", run.position, 0.02)
    for signal in ("yaw", "yaw_rate", "ay", "vy"):
        within(signal, run.trace(signal), 0.1)


@planar_levels
@pytest.mark.parametrize("maneuver", ["step_15", "step_25", "sine_20"])
@pytest.mark.parametrize(
    ("car", "front", "rear"), [("st", 129696.6, 105400.3), ("st_understeer", 97272.5, 137824.4)]
)
def test_linear_tires_match_the_single_track_runs(level, maneuver, car, front, rear, within):
    tires = {"tire_front.cornering_stiffness": front / 2, "tire_rear.cornering_stiffness": rear / 2}
    run = Comparison(f"{car}_{maneuver}", level, NO_WHEELS, {"tire.backend": "linear"}, tires)
    within("position", run.position, 0.03)
    for signal, bound in {"yaw": 0.5, "yaw_rate": 1, "ay": 1, "vy": 1}.items():
        within(signal, run.trace(signal), bound)


@planar_levels
@pytest.mark.parametrize("maneuver", ["step_15", "step_25", "sine_20"])
def test_magic_formula_tires_match_the_neutral_single_track_runs(level, maneuver, within):
    run = Comparison(f"st_{maneuver}", level, NO_WHEELS)
    within("position", run.position, 0.05)
    for signal, bound in {"yaw": 0.5, "yaw_rate": 2, "ay": 2, "vy": 4}.items():
        within(signal, run.trace(signal), bound)


def test_l2_matches_the_multi_body_step_steer(within):
    run = Comparison("mb_plain_step_20", "L2", speed="free")
    within("position", run.position, 0.25)
    for signal, bound in {"vx": 0.1, "yaw_rate": 3, "ay": 3, "loads": 25}.items():
        within(signal, run.trace(signal), bound)
    for signal, bound in {"yaw_rate": 0.5, "ay": 0.5, "vy": 2, "loads": 13}.items():
        within(f"steady {signal}", run.steady(signal), bound)


@slipping_levels
def test_braking_matches_the_multi_body_run(level, within):
    run = Comparison("mb_plain_brake_20", level, speed="free")
    within("position", run.position, 0.03)
    within("vx", run.trace("vx"), 0.2)
    within("steady ax", run.steady("ax"), 0.2)
    within("steady loads", run.steady("loads"), 8)
    if level in SPATIAL:
        within("steady pitch", run.steady("pitch"), 8)
        within("pitch", run.trace("pitch"), 8)
        within("loads", run.trace("loads"), 8)


@spatial_levels
def test_the_spatial_body_matches_the_multi_body_step_steer(level, within):
    run = Comparison("mb_plain_step_20", level, speed="free")
    within("position", run.position, 0.25)
    for signal, bound in {"vx": 0.1, "yaw_rate": 3, "ay": 18, "roll": 20, "loads": 25}.items():
        within(signal, run.trace(signal), bound)
    for signal, bound in {"yaw_rate": 0.5, "ay": 0.5, "vy": 2, "roll": 10, "loads": 13}.items():
        within(f"steady {signal}", run.steady(signal), bound)


@pytest.mark.parametrize("level", ["L2", *SPATIAL])
def test_the_multi_body_run_as_published_is_matched(level, within):
    run = Comparison("mb_stock_step_20", level, speed="free")
    if level in SPATIAL:
        within("steady roll", run.steady("roll"), 8)
        within("steady loads", run.steady("loads"), 8)
    within("position", run.position, 1)
    within("yaw_rate", run.trace("yaw_rate"), 4)
    for signal in ("yaw_rate", "ay"):
        within(f"steady {signal}", run.steady(signal), 3)


@pytest.mark.parametrize("name", ["mb_plain_step_20", "mb_stock_step_20"])
def test_lugre_settles_where_the_multi_body_runs_do(name, within):
    run = Comparison(name, "L2", {"tire.lugre.enabled": True}, speed="free")
    for signal in ("yaw_rate", "ay"):
        within(f"steady {signal}", run.steady(signal), 0.5 if "plain" in name else 3)
