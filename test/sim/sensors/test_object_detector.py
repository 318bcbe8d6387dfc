"""The object list against geometry: what is in view, what hides it, how it moves, and its noise."""

import cmath
import math
import zlib

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from support.driving import lone
from vdsim_ros import InputError, Simulation
from vdsim_ros.physics.sensing.objects import Z
from vdsim_ros.sim.environment.object_classes import OBJECT_CLASSES
from vdsim_ros.sim.sensors.model import SensorModel
from vdsim_ros.sim.sensors.object_rows import CLASS, ID, POSITION, SIZE, VELOCITY, VISIBLE, YAW

EYE = 0.5  # m, the sensor's height


def thing(name, x, y, length=1.0, width=1.0, height=1.0, yaw=0.0, speed=0.0):
    """Return an actor whose box has its middle at this place."""
    start = {"x": x, "y": y, "yaw": yaw, "speed": speed}
    size = {"length": length, "width": width, "height": height}
    return {"name": name, "kind": "object", "start": start, **size}


def watching(*actors, scene=None, entry=None, **keys):
    sensor = {"type": "objects", "pose": {"z": EYE}, **keys}
    scene = {"actors": list(actors), **(scene or {})}
    return lone(scene, level="K", sensors=[sensor], **(entry or {}))


def shares(sim):
    """Return the visible share of each object that is seen, by its name or else its id."""
    names = {zlib.crc32(name.encode()): name for name in sim.objects().names}
    return {names.get(row[ID], row[ID]): row[VISIBLE] for row in sim.sense("ego", "objects")}


def cones(*places):
    return str(write("cones.csv", "tag,x,y\n" + "".join(f"blue,{x},{y}\n" for x, y in places)))


def test_it_lists_vehicles_actors_boxes_and_cones_on_their_ground_nearest_first():
    scene = {
        "terrain": {"type": "inclined", "grade": 0.1},
        "cones": cones((10, -6)),
        "obstacles": [
            {"box": {"x": 20, "y": 9, "yaw": 0.3, "length": 3, "width": 2, "height": 4}},
        ],
        "actors": [{"name": "van", "kind": "van", "start": {"x": -30, "y": 0, "yaw_deg": 90}}],
        "fleet": [
            {"name": "ego", "blueprint": "sedan", "level": "K", "sensors": [{"type": "objects"}]},
            {"name": "other", "blueprint": "sedan", "level": "K", "start": {"y": 40}},
        ],
    }
    sim = Simulation(scene)
    rows = sim.sense("ego", "objects")
    assert [OBJECT_CLASSES[int(i)] for i in rows[:, CLASS]] == [
        "blue_cone",
        "box",
        "van",
        "vehicle",
    ]
    assert list(rows[:, ID]) == [2**32, 2**32 + 1, zlib.crc32(b"van"), zlib.crc32(b"other")]
    assert rows[:3, SIZE] == approx(np.array([[0.228, 0.228, 0.342], [3, 2, 4], [5.5, 2, 2.3]]))
    assert rows[1:, YAW] == approx([0.3, math.pi / 2, 0], abs=1e-6)
    c, s = math.cos(math.atan(0.1)), math.sin(math.atan(0.1))
    in_map = np.array([[10, -6, 1 + 0.171], [20, 9, 2 + 2], [-30, 0.3 * 5.5, -3 + 1.15]])
    assert rows[:3, POSITION] == approx(in_map @ [[c, 0, -s], [0, 1, 0], [s, 0, c]], abs=1e-4)


@pytest.mark.parametrize(
    ("actor", "keys", "is_seen"),
    [
        (thing("a", 54.9, 0, length=10), {"range": 50}, True),  # by its near end
        (thing("a", 55.1, 0, length=10), {"range": 50}, False),
        (thing("a", -5.9, 4, length=18, width=2), {"fov_deg": 90}, True),  # by one corner
        (thing("a", -6.1, 4, length=18, width=2), {"fov_deg": 90}, False),
        # Its part in the field of view begins 10·√2 m away, though it passes within 10 m.
        (thing("a", 0, 11, length=99, width=2), {"fov_deg": 90, "range": 14.2}, True),
        (thing("a", 0, 11, length=99, width=2), {"fov_deg": 90, "range": 14.1}, False),
        (thing("a", -10.5, 0, width=3.6), {"fov_deg": 340}, True),  # on both edges of the view
        (thing("a", -10.5, 0, width=3.4), {"fov_deg": 340}, False),
        (thing("a", -10, 0), {}, True),
        (thing("a", 0, 10), {"fov_deg": 20, "pose": {"yaw_deg": 90}}, True),
        (thing("a", 9, 0), {"fov_deg": 20, "pose": {"x": 9, "z": 0.5}}, True),  # from inside it
    ],
)
@pytest.mark.parametrize("occlusion", [True, False])
def test_an_object_is_in_view_if_some_of_its_outline_is(actor, keys, is_seen, occlusion):
    assert shares(watching(actor, occlusion=occlusion, **keys)) == ({"a": 1} if is_seen else {})


@pytest.mark.parametrize(
    ("screen", "share"),
    [
        ({"y": 0, "height": 2}, 0),
        ({"y": 1, "height": 2}, 0.5),  # its edge is on the line to the target's middle
        ({"y": 0, "height": 1}, 0.25),  # its shadow is 0.5 + 0.5·20/10 m high at the target
        ({"y": 0, "height": 0.2}, 1),  # its shadow ends before the target
    ],
)
def test_a_screen_hides_what_is_in_its_shadow(screen, share):
    actors = thing("screen", 10.05, length=0.1, width=2, **screen), thing("a", 20.5, 0, height=2)
    assert shares(watching(*actors)).get("a", 0) == approx(share, abs=1e-3)
    assert shares(watching(*actors, occlusion=False))["a"] == 1
    assert ("a" in shares(watching(*actors, min_visible=0.3))) == (share > 0.3)


def traced_shares(boxes, eye):
    """Return each box's visible share, by tracing a dense grid of sight lines in space."""

    def entries(directions, x, y, length, width, height, yaw):
        turn = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
        start, half = (eye - [x, y, height / 2]) @ turn, np.array([length, width, height]) / 2
        planes = (np.array([-half, half])[:, None, None] - start) / (directions @ turn)
        enter, leave = planes.min(axis=0).max(axis=-1), planes.max(axis=0).min(axis=-1)
        return np.where((enter < leave) & (enter > 0), enter, np.inf)

    for box in boxes:
        distance = math.hypot(*box[:2])
        bearings = math.atan2(box[1], box[0]) + np.linspace(-3, 3, 150)[:, None] / distance
        slopes = np.linspace(-1.7, 3, 100) / distance
        lines = np.stack(np.broadcast_arrays(np.cos(bearings), np.sin(bearings), slopes), axis=-1)
        own, first = entries(lines, *box), np.min([entries(lines, *each) for each in boxes], axis=0)
        meeting, seen = (own < np.inf).sum(axis=1), ((own < np.inf) & (own == first)).sum(axis=1)
        yield np.mean(seen[meeting > 0] / meeting[meeting > 0])


def test_shares_in_a_crowd_agree_with_traced_sight_lines():
    random = np.random.default_rng(3)
    low, high = (-1, -1, 1, 0.5, 0.5, -3), (1, 1, 3, 2, 3, 3)
    places = [(x, y, 0, 0, 0, 0) for x in (-29, -22, -15, 15, 22, 29) for y in (-9, -3, 3, 9)]
    boxes = (places + random.uniform(low, high, (len(places), 6))).tolist()
    found = shares(watching(*(thing(f"a{i}", *box) for i, box in enumerate(boxes)), pose={"z": 1}))
    traced = list(traced_shares(boxes, np.array([0, 0, 1.0])))
    assert sum(0.1 < share < 0.9 for share in traced) >= 4
    assert [found.get(f"a{i}", 0) for i in range(len(boxes))] == approx(traced, abs=0.06)


@pytest.mark.parametrize(("height", "is_seen"), [(-6, True), (0, False), (6, True)])
def test_a_truck_on_another_storey_hides_nothing(height, is_seen):
    sim = watching(thing("truck", 15, 0, width=10, height=3.5), thing("a", 30, 0))
    table = sim.objects()
    table.moving[table.names.index("truck"), Z] = height
    rows = SensorModel(sim.car("ego"), sim.car("ego").sensor("objects")).read(0, table)
    assert (zlib.crc32(b"a") in rows[:, ID]) == is_seen


def test_the_walls_of_a_map_hide_what_is_behind_them():
    grey = np.full((40, 40), 255, np.uint8)
    grey[:20, 30] = 0  # at x = 10 m, from y = 0 to the left
    write("wall.pgm", "").write_bytes(b"P5 40 40 255\n" + grey.tobytes())
    thresholds = "negate: 0, occupied_thresh: 0.65, free_thresh: 0.2"
    keys = f"{{image: wall.pgm, resolution: 1, origin: [-20, -20, 0], {thresholds}}}"
    scene = {"map": str(write("wall.yaml", keys))}
    actors = thing("before", 7, 5), thing("half", 15, 0), thing("behind", 15, 5, height=9)
    assert shares(watching(*actors, scene=scene)) == approx({"before": 1, "half": 0.5})


@pytest.mark.parametrize("walls", [True, False])
def test_the_walls_of_a_track_hide_what_is_beyond_them(walls):
    sim = watching(entry={"track": "circuit", "track_walls": walls})
    x, y, yaw = (sim.state("ego")[name] for name in ("x", "y", "yaw"))
    for name, offset in (("on", 10), ("beyond", 15j)):
        place = complex(x, y) + offset * cmath.exp(1j * yaw)
        sim.spawn_actor(thing(name, place.real, place.imag))
    assert set(shares(sim)) == ({"on"} if walls else {"on", "beyond"})


def test_velocities_are_the_rates_of_change_of_the_middles_positions():
    """The sensor's axes turn, which adds the yaw rate times the position to that rate."""
    sensor = {"type": "objects", "pose": {"x": 3, "y": 1, "yaw_deg": 70}, "occlusion": False}
    car = {"blueprint": "sedan", "level": "L1"}
    ego = {"name": "ego", "start": {"speed": 8}, "driver": {"speed": 8, "steer": 0.1}}
    other = {"name": "other", "start": {"y": 30, "speed": 6}, "driver": {"speed": 6, "steer": -0.2}}
    actors = [thing("a", 20, -20, yaw=2, speed=3), thing("b", -20, 0)]
    sim = Simulation({"actors": actors, "fleet": [car | ego | {"sensors": [sensor]}, car | other]})
    sim.advance(1)
    before, now, after = ((sim.advance(0.01), sim.sense("ego", "objects"))[1] for _ in range(3))
    rates = (after - before)[:, POSITION] / 0.02
    rates += np.cross([0, 0, sim.state("ego")["yaw_rate"]], now[:, POSITION])
    assert len(now) == 3 and now[:, VELOCITY] == approx(rates, abs=0.02)


NOISY = {"noise": 0.2, "velocity_noise": 0.5, "yaw_noise": 0.05, "miss": 0.25}
RING = [thing(f"a{i}", 20 * math.cos(i), 20 * math.sin(i), yaw=1) for i in range(6)]


def test_noise_and_misses_have_their_stated_sizes():
    exact = {row[ID]: row for row in watching(*RING).sense("ego", "objects")}
    sim = watching(*RING, **NOISY)
    model = SensorModel(sim.car("ego"), sim.car("ego").sensor("objects"))
    errors = np.array([r - exact[r[ID]] for t in range(500) for r in model.read(t, sim.objects())])
    assert len(errors) / 3000 == approx(0.75, abs=0.025)
    deviations = [0, 0, 0.2, 0.2, 0, 0.05, 0, 0, 0, 0.5, 0.5, 0, 0]
    assert np.sqrt(np.mean(errors**2, axis=0)) == approx(deviations, rel=0.05, abs=1e-12)


def test_a_reading_depends_on_the_seed_and_not_on_the_order_of_the_objects():
    mirrored = [thing("left", 30, 9), thing("right", 30, -9), *RING]  # two are equally near
    first, reordered, reseeded = (
        watching(*actors, scene={"seed": seed}, **NOISY).sense("ego", "objects").tobytes()
        for actors, seed in ((mirrored, 1), (mirrored[::-1], 1), (mirrored, 2))
    )
    assert first == reordered != reseeded


def test_with_nothing_in_range_there_are_no_rows():
    far = {"cones": cones((500, 0))}
    for sim in (watching(**NOISY), watching(scene=far, **NOISY)):
        assert sim.sense("ego", "objects").shape == (0, 13)


def test_the_van_of_the_shipped_scene_hides_the_pedestrian_until_after_the_first_step():
    sim = Simulation("pedestrian_crossing", settings={"driver": {"steer": "auto", "speed": 11}})
    while "pedestrian" not in shares(sim):
        sim.advance(0.05)
    assert 0.5 < sim.time - sim.fired["steps out"][0] < 1.5


def test_a_chance_above_one_is_refused():
    with pytest.raises(InputError, match="miss"):
        watching(miss=1.5)
