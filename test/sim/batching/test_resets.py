"""A batch's resets with starts, part values and seeds, against simulations of each row."""

import numpy as np
import pytest

from vdsim_ros import Batch, InputError, Simulation
from vdsim_ros.sim.batching import starts

SCAN = {"type": "lidar", "beams": 181, "noise": 0.02, "pose": {"x": 0.3, "yaw": 0.2, "z": 0.1}}
SENSORS = [SCAN, {"type": "imu", "noise": 0.1, "bias": 0.1, "bias_random_walk": 0.1}]
SENSORS += [{"type": "gnss", "noise": 1, "wander": 1}]
TOPICS = "scan", "imu", "gnss"
BOX = {"obstacles": [{"box": {"x": 8, "y": 0, "length": 1, "width": 4}}]}


def scene(top=None, **entry):
    return {**(top or {}), "fleet": [{"name": "ego", "blueprint": "sedan", **entry}]}


def drive(sim, seconds, steer=0.05, speed=6):
    sim.command("ego", steer=steer, speed=speed)
    sim.advance(seconds)
    return list(sim.state("ego").values())


def batch_of(written, count, **keywords):
    return Batch(written, count, commands=["steer", "speed"], period=0.25, **keywords)


@pytest.mark.parametrize(
    ("entry", "columns"),
    [
        ({}, {"x": [1, -2, 0], "speed": [-3, 0, 5], "mu": [0.3, 1, 2]}),
        ({"start": {"y": 3, "yaw": 1, "speed": 4}}, {"mu": 0.5}),
        ({"start": {"y": 3, "yaw": 1}, "track": "oval"}, {"x": [0, 10, 20]}),
        ({"start": {"y": 3, "yaw": 1}, "track": "oval"}, {"along": [0, -30.5, 5000]}),
        ({"start": {"along": 40}, "track": "oval"}, {"yaw": [0, 1, 2], "speed": 3}),
        ({"start": {"along": 40, "yaw": 2}, "track": "oval"}, {"speed": [0, 1, 2]}),
        ({"track": "hill_road"}, {"along": [0, 7.7, 100]}),
        ({"top": {"terrain": {"type": "flat", "roughness": "C"}}}, {"y": [0, 1, 2.5]}),
    ],
)
def test_starts_written_together_have_the_bits_of_those_written_singly(entry, columns, monkeypatch):
    together, singly = batch_of(scene(**entry), 3), batch_of(scene(**entry), 3)
    with monkeypatch.context() as patch:
        patch.delattr(starts, "_start")
        together.reset(**columns)
    monkeypatch.setattr(starts, "_is_plain", lambda *_: False)
    singly.reset(**columns)
    assert together._states.tobytes() == singly._states.tobytes()


def test_a_row_with_values_and_a_seed_is_a_simulation_with_those():
    written = scene(BOX, sensors=SENSORS, track="oval", start={"x": 0, "y": 0})
    batch = batch_of(written, 4)
    batch.step([0, 3])
    batch.reset([3, 1], values={"chassis.mass": [1300, 1900], "steering.delay": 0.3}, seed=[7, 9])
    seen = batch.step([0.05, 6])
    for row, mass, seed in ((3, 1300, 7), (1, 1900, 9)):
        sim = Simulation(
            written, settings={"chassis.mass": mass, "steering.delay": 0.3, "seed": seed}
        )
        assert seen[row].tolist() == drive(sim, 0.25)
        for topic in TOPICS:
            assert batch.sense(topic)[row].tolist() == sim.sense("ego", topic).tolist()


@pytest.mark.parametrize("settings", [{}, {"safety_signals": True}])
def test_values_last_one_episode_and_disturb_no_other_row(settings):
    batch, untouched = (batch_of(scene(BOX), 3, settings=settings) for _ in range(2))
    first = batch.step([0.1, 5])
    batch.reset([1], values={"chassis.mass": 2000, "steering.max_angle": 0.2})
    assert batch.high[:, 0].tolist() == [untouched.high[0, 0], 0.2, untouched.high[0, 0]]
    batch.reset([1], values={"steering.delay": 0.9})  # its delay line makes every row longer
    assert batch.vehicles[1].parts.chassis == untouched.vehicles[1].parts.chassis
    batch.step([0.1, 5])
    batch.reset([1])
    seen = batch.step([0.1, 5])
    assert seen[1].tolist() == first[1].tolist()
    assert seen[::2].tolist() == untouched.rollout([[0.1, 5]] * 3)[-1, ::2].tolist()


def test_values_apply_on_top_of_a_change():
    batch = batch_of(scene(), 2)
    batch.change({"chassis.mass": 1800}, [0])
    batch.reset(values={"chassis.drag_area": 0.9})
    assert [(each.parts.chassis.mass == 1800) for each in batch.vehicles] == [True, False]
    batch.reset()
    chassis = batch.vehicles[0].parts.chassis
    assert chassis.mass == 1800 and chassis.drag_area != 0.9


def test_a_row_that_is_made_wider_hits_what_the_others_pass():
    batch = batch_of(scene(BOX, start={"y": 3.2, "speed": 8}, on_collision="stop"), 3)
    batch.reset([1], values={"chassis.width": 2.6})
    batch.rollout([[0, 8]] * 4)
    assert batch.halted.tolist() == [False, True, False]


def test_a_reset_rebuilds_only_its_own_rows():
    batch = batch_of(scene(BOX), 50)
    batch.step([0, 1])
    world = batch._world
    cars, stepper, collisions = list(world.active), world.stepper, world.collisions
    batch.reset([7], values={"chassis.mass": 1700}, seed=1, speed=3)
    assert world.stepper is stepper and world.collisions is collisions
    assert [row for row, car in enumerate(world.active) if car is not cars[row]] == [7]


@pytest.mark.parametrize("topic", TOPICS)
def test_rows_share_noise_only_if_they_are_given_one_seed(topic):
    batch = batch_of(scene(BOX, sensors=SENSORS), 3)

    def readings(**keywords):
        batch.step([0, 0])
        batch.reset(**keywords)
        return [row.tobytes() for row in batch.sense(topic)]

    unseeded, again, consecutive = readings(), readings(), readings(seed=0)
    assert len({*unseeded, *again, *consecutive}) == 9
    assert readings(seed=[2, 2, 0]) == [consecutive[2], consecutive[2], consecutive[0]]
    assert not set(readings()) & set(consecutive)


def test_each_entry_of_a_fleet_scans_with_its_own_lidar_and_walls():
    upside_down = SCAN | {"pose": {"roll": 3.1416}, "saturate": True, "range": 9}
    entries = [
        {"name": "a", "blueprint": "sedan", "track": "circuit", "sensors": [SCAN]},
        {"name": "b", "blueprint": "van", "sensors": [upside_down]},
    ]
    written = {"fleet": entries, "traffic": False, **BOX}
    batch, sim = batch_of(written, 4, signals=["x"]), Simulation(written, settings={"seed": 5})
    batch.reset(seed=[5] * 4)
    expected = [sim.sense(name, "scan").tolist() for name in "bab"]
    assert batch.sense("scan", [3, 2, 1]).tolist() == expected


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"values": {"chassis.mass": [1500, -1]}}, "mass"),
        ({"values": {"chassis.mass": np.nan}}, "mass"),
        ({"values": {"chassis.mas": 1500}}, "did you mean"),
        ({"values": {"chassis.mass": [1, 2, 3]}}, "one for each of 2"),
        ({"values": [1500]}, "expected values by key"),
        ({"values": {"chassis.mass": [1400, 1600]}, "speed": [1, 500]}, "speed"),
        ({"values": {"chassis.mass": 1400}, "seed": -1}, "seed: expected"),
        ({"seed": 1.5}, "seed: expected"),
        ({"seed": [1]}, "seed: expected"),
        ({"seed": 3, "x": [0, np.nan]}, "x"),
        ({"along": 3}, "expected a `track`"),
    ],
)
def test_a_refused_reset_changes_nothing(keywords, message):
    batch = batch_of(scene(BOX, sensors=[SCAN]), 2)
    batch.step([0.1, 4])
    before = batch._states.tobytes(), batch.vehicles, batch.sense("scan").tobytes()
    with pytest.raises(InputError, match=message):
        batch.reset(**keywords)
    assert (batch._states.tobytes(), batch.vehicles, batch.sense("scan").tobytes()) == before
