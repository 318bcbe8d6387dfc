"""The scene that plays a scenario: its ego, its road, its time limit, and what it refuses."""

import pytest

from support import opendrive as xodr
from support import xosc
from support.stories import (
    STRAIGHT,
    box,
    car,
    declared,
    does,
    entity,
    line_of,
    scene_of,
    start,
    walker,
    write,
)
from support.xosc import lane, nested, road, tag, world
from support.xosc_templates import write_xosc
from vdsim_ros import Simulation
from vdsim_ros.errors import InputError
from vdsim_ros.spec.core.source import SEALED, Source, fenced
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import load_scene

EGO, OTHER = car("Ego", lane(-1, 20), 10), car("other", lane(-1, 60))


def load(*parts, keys=None, **scene):
    return load_scene({"scenario": {"file": str(write(*parts)), **(keys or {})}, **scene})


def names(scene):
    return [each.name for each in scene.fleet], [each.name for each in scene.actors]


def test_a_bare_file_is_a_scene_with_an_ego_that_takes_commands():
    scene = load_scene(write(EGO, OTHER, path="cut_in.xosc"))
    assert (scene.name, scene.description, names(scene)) == (
        "cut_in",
        "a test",
        (["Ego"], ["other"]),
    )
    assert set(scene.fleet[0].rig.commands) == {"ackermann", "pedals"}
    assert [sensor.type for sensor in scene.fleet[0].sensors] == ["objects"]
    assert not scene.notes


@pytest.mark.parametrize(
    ("entities", "ego", "fleet", "expected"),
    [
        (("EGO", "b"), None, None, (["EGO"], ["b"])),
        (("Ego", "b"), "B", None, (["b"], ["Ego"])),
        (("Ego", "b"), "none", None, ([], ["Ego", "b"])),
        (("Ego", "b"), "none", ["ego"], ([], ["ego", "b"])),
        (("Ego", "b"), None, ["ego"], (["ego"], ["b"])),
        (("Ego", "b"), None, ["mine"], (["mine"], ["b"])),
        (("Ego", "b"), None, ["b", "Ego"], (["b", "Ego"], [])),
        (("Ego", "1st car", "world"), None, None, (["Ego"], ["_1st_car", "world_"])),
    ],
)
def test_which_entities_are_vehicles_and_what_they_are_called(entities, ego, fleet, expected):
    cars = (car(name, lane(-1, 20 * index)) for index, name in enumerate(entities))
    scene = {"fleet": [{"name": name} for name in fleet]} if fleet else {}
    assert names(load(*cars, keys={"ego": ego}, **scene)) == expected


@pytest.mark.parametrize("level", ["K", "L1", "L2", "L3", "L4", "L5"])
def test_the_ego_has_its_entitys_box_axles_and_lock(level):
    keys = {"outline": box(1.1, 4.2, 1.8, 1.4), "wheelbase": 2.5, "tracks": (1.5, 1.4), "lock": 0.5}
    sim = start(car("Ego", world(0, 0), 1, **keys), road=None, level=level)
    chassis = sim.cars["Ego"].spec.parts.chassis
    assert (*chassis.ends, chassis.width, chassis.height) == pytest.approx((-1, 3.2, 1.8, 1.4))
    assert (chassis.wheelbase, chassis.track_front, chassis.track_rear) == (2.5, 1.5, 1.4)
    sim.command("Ego", steer=1, speed=1)
    sim.advance(2)
    state = sim.state("Ego")
    assert state["steer"] == pytest.approx(0.5)
    assert state["yaw_rate"] / state["vx"] == pytest.approx(0.5463 / 2.5, rel=0.06)  # tan(lock)


def test_a_truck_gets_a_heavier_blueprint_than_a_car():
    truck = car("Ego", lane(-1, 20), category="truck")
    assert load(truck).fleet[0].parts.chassis.mass > load(EGO).fleet[0].parts.chassis.mass


def test_a_named_blueprint_keeps_its_size_with_a_warning():
    fleet = [{"name": "Ego", "blueprint": "sedan"}]
    scene, usual = load(EGO, fleet=fleet), load_scene({"fleet": fleet})
    assert scene.fleet[0].parts.chassis == usual.fleet[0].parts.chassis
    (note,) = scene.notes
    assert line_of("test.xosc", "<ScenarioObject") in note


@pytest.mark.parametrize(
    ("stop", "scene", "limit"),
    [
        (5, {}, 600),
        (5, {"lockstep": True}, 60),
        (300, {"lockstep": True}, 310),
        (None, {}, 600),
        (900, {}, 910),
        (xosc.condition(xosc.time(900), delay=20), {}, 930),
        (900, {"duration": 7}, 7),
    ],
    ids=["early", "lockstep", "late in lockstep", "none", "late", "delayed", "given"],
)
def test_the_time_limit(stop, scene, limit):
    loaded = load_scene(scene_of(write(OTHER, stop=stop), **scene))
    assert loaded.clock.duration == limit
    assert any("no stop trigger" in note for note in loaded.notes) == (stop is None)


@pytest.mark.parametrize(
    ("keys", "settings", "speed"),
    [
        ({}, {}, 5),
        ({"parameters": {"pace": 7}}, {}, 7),
        ({"parameters": {"pace": 7}}, {"scenario.parameters.pace": 8}, 8),
        ({"parameters": {"pace": 7}}, {"pace": 9}, 9),
    ],
)
def test_a_key_or_a_setting_changes_a_parameter(keys, settings, speed):
    path = write(declared("Parameter", pace=5.0), car("a", lane(-1, 0), "$pace"))
    assert Simulation(scene_of(path, keys=keys), settings=settings).state("a")["speed"] == speed


def test_a_scenes_own_actors_and_events_play_beside_the_scenario():
    own = {"name": "mine", "start": {"road": 0, "lane": -2, "s": 0, "speed": 5}}
    stop = {"name": "halt", "when": {"who": "other", "x": {"min": 69.99}}, "do": {"end": True}}
    sim = start(car("other", lane(-1, 60), 10), scene={"actors": [own], "events": [stop]})
    sim.advance(5)
    assert (sim.time, sim.state("mine")["x"]) == pytest.approx((1, 5))


@pytest.mark.parametrize(
    ("parts", "scene", "cause"),
    [
        ([OTHER], {}, "expected one entity called Ego, but it has other"),
        ([car("ego1"), car("EGO"), car("eGo")], {}, "expected one entity called Ego"),
        ([EGO], {"keys": {"ego": "Eg0"}}, "scenario.ego: unknown entity 'Eg0'"),
        ([EGO], {"keys": {"parameters": {"pace": 1}}}, "pace"),
        ([EGO], {"keys": {"case": 1}}, "no parameter distribution"),
        ([EGO], {"keys": {"control": "speed"}}, "scenario.control"),
        ([EGO], {"fleet": [{"name": "x"}, {"name": "y"}]}, "expected a vehicle named Ego"),
        ([EGO], {"fleet": [{"name": "Ego", "start": {"x": 1}}]}, "the scenario places and drives"),
        ([EGO, OTHER], {"actors": [{"name": "other", "start": {"x": 1}}]}, "other"),
        ([EGO, car("a b"), car("a-b")], {}, r"test.xosc:\d+: .*both be named a_b"),
        ([walker("Ego", world(0, 0))], {}, r"test.xosc:\d+: .*no vehicle with four wheels"),
        ([EGO, does("", xosc.delete("Ego"))], {}, r"test.xosc:\d+: .*cannot be deleted"),
        ([EGO, OTHER, does("other", xosc.activate(lateral=True))], {}, "controller of other"),
    ],
)
def test_a_scene_that_does_not_fit_its_scenario_is_refused(parts, scene, cause):
    with pytest.raises(InputError, match=cause):
        load(*parts, **scene)


def test_a_scenarios_settings_are_refused_for_a_scene_without_one():
    with pytest.raises(InputError, match=r"plays no \.xosc file"):
        load_scene({"fleet": [{"name": "a"}]}, Options(settings={"scenario.ego": "none"}))


def test_a_missing_road_is_named_with_the_line_that_asks_for_it(tmp_path):
    with pytest.raises(InputError, match=r"lost\.xodr") as refusal:
        start(EGO, road=tmp_path / "lost.xodr")
    assert line_of("test.xosc", "<LogicFile") in str(refusal.value)


@pytest.mark.parametrize("use", ["start", "action", "condition", "trajectory", "destination"])
@pytest.mark.parametrize(
    ("position", "cause"),
    [
        (lane(-4, 9), "unknown lane -4"),
        (lane(0, 9), "lane 0"),
        (lane(-1, 401), "s = 401"),
        (lane(-1, 9, road=7), "road.*7"),
        (road(-5, 0), "s = -5"),
        (xosc.on_trajectory(xosc.polyline((0, 0), (9, 0)), 10), "10 m is not on"),
    ],
    ids=["lane", "centre", "s", "road", "before", "trajectory"],
)
def test_a_place_that_the_map_lacks_is_refused_before_the_run(position, cause, use):
    reach = xosc.of("a", "ReachPosition", tag("Position", position), tolerance=1)
    later = {
        "start": car("b", position),
        "action": does("a", xosc.teleport(position), when=99),
        "condition": does("a", when=reach),
        "trajectory": does("a", xosc.follow(xosc.polyline((0, 0), position)), when=99),
        "destination": does("a", xosc.acquire(position), when=99),
    }
    with pytest.raises(InputError, match=cause) as refusal:
        start(car("a", world(0, 0)), later[use])
    assert line_of("test.xosc", position.partition("\n")[0]) in str(refusal.value)


@pytest.mark.parametrize(
    ("parts", "keys", "cause"),
    [
        ([EGO], {"road": None}, "needs an OpenDRIVE map"),
        ([car("a", world(0, 0)), does("a", xosc.lane_change(1), when=99)], {"road": None}, "map"),
        ([car("Ego")], {"level": "K"}, "gives Ego no position"),
        ([car("a", None, 10)], {}, "gives a no position"),
        ([car("a"), car("b", xosc.relative("World", "a", dx=9, dy=0))], {}, "gives a no position"),
        ([EGO, car("b", lane(-1, 22))], {"level": "K"}, "overlap"),
        (
            [
                EGO,
                does(
                    "Ego",
                    xosc.follow(xosc.polyline((0, 0), (9, 0), times=(1, 1)), "relative"),
                    when=99,
                ),
            ],
            {},
            "times that rise",
        ),
        (
            [EGO, does("Ego", xosc.follow(xosc.polyline((0, 0), (9, 0)), skip=10), when=99)],
            {},
            "10 m is not on",
        ),
        ([EGO, does("Ego", xosc.follow(xosc.polyline((0, 0), (0, 0))), when=99)], {}, "no length"),
    ],
)
def test_what_cannot_be_played_is_refused_before_the_run(parts, keys, cause):
    with pytest.raises(InputError, match=rf"test.xosc:\d+: .*{cause}"):
        start(*parts, **keys)


def files_in(folder, road_folder, catalog_folder):
    """Write a scenario whose road and whose catalog are in the given folders."""
    road_folder.mkdir(exist_ok=True)
    entries = tag("Catalog", tag("MiscObject", box(), name="crate"), name="things")
    write_xosc(catalog_folder / "things" / "things.xosc", entries)
    place = nested("CatalogLocations/MiscObjectCatalog/Directory", path=catalog_folder / "things")
    listed = entity("listed", tag("CatalogReference", catalogName="things", entryName="crate"))
    own_road = xodr.write_map(road_folder / "map.xodr", STRAIGHT)
    return write(place, OTHER, listed, road=own_road, path=folder / "test.xosc")


@pytest.mark.parametrize("outside", [None, "scenario", "road", "catalog", "distributed"])
def test_a_fenced_scene_reads_a_scenarios_files_only_in_the_data_folders(tmp_path, outside):
    data, private = tmp_path / "data", tmp_path / "private"
    kinds = ("scenario", "distributed"), ("road",), ("catalog",)
    path = files_in(*(private if outside in each else data for each in kinds))
    if outside == "distributed":
        inner = tag("ScenarioFile", filepath="../private/test.xosc"), tag("Deterministic")
        path = write_xosc(data / "cases.xosc", tag("ParameterValueDistribution", *inner))
    assert names(load_scene(scene_of(path))) == ([], ["other", "listed"])
    with fenced(data):
        if outside is None:
            assert Simulation(scene_of(path)).state("other")["x"] == pytest.approx(60)
            return
        with pytest.raises(InputError, match="outside the data folder"):
            load_scene(scene_of(path))


def test_a_sealed_scene_reads_no_scenario(tmp_path):
    scene = Source(None, "request", SEALED).holding(scene_of(tmp_path / write(OTHER)))
    with pytest.raises(InputError, match="no file is read"):
        load_scene(scene)


@pytest.mark.parametrize(
    ("expectation", "is_forbidden_too"),
    [
        ({"always": {"collision": 0}, "until": 1}, True),
        ({"always": {"collision": 0}, "from": 1}, True),
        ({"eventually": {"collision": 0}}, True),
        ({"finally": {"collision": 0}}, True),
        ({"always": {"collision": 0}}, False),
        ({"eventually": {"collision": 1}}, False),
        ({"always": {"collision": {"max": 1}}}, False),
    ],
)
def test_only_an_expectation_that_admits_a_collision_lets_one_pass(expectation, is_forbidden_too):
    assert len(load(EGO, OTHER, expect=[expectation]).expect) == 1 + is_forbidden_too


def test_expectations_need_a_vehicle():
    with pytest.raises(InputError, match=r"expect\[0\]: there is no vehicle to check"):
        load(EGO, OTHER, keys={"ego": "none"}, expect=[{"always": {"collision": 0}}])


def test_an_entity_that_nothing_places_is_warned_of():
    (note,) = load(EGO, car("other")).notes
    assert note.endswith("no action gives other a position, so it never appears")


def test_a_scenes_event_cannot_spawn_an_entity():
    with pytest.raises(InputError, match="only the scenario can add other"):
        load(EGO, OTHER, events=[{"when": {"t": 1}, "do": {"who": "other", "spawn": True}}])
