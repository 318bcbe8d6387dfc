"""Reading scenes, and refusing bad ones in words that help."""

import math
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from support.commands import write
from vdsim_ros import InputError
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import dump_yaml, parse_yaml
from vdsim_ros.spec.scene.options import Options, parse_settings
from vdsim_ros.spec.scene.resolve import load_scene, open_scene

EGO = "fleet:\n  - name: ego\n    blueprint: sedan\n"


def overriding(text):
    return f"{EGO}    overrides:\n      {text}"


BAD = {
    "duraton: 5\n" + EGO: "1: duraton: unknown key 'duraton'; did you mean 'duration'?",
    "rate: fast\n" + EGO: "1: rate: expected a number, got 'fast'",
    "rate: true\n" + EGO: "1: rate: expected a number, got true",
    "rate: .nan\n" + EGO: "1: rate: expected a finite number",
    "rate: 1,5\n" + EGO: "1: rate: expected a number, got '1,5'",
    "rate: 1\nrate: 2\n" + EGO: "2: rate: duplicate key; it first stands on line 1",
    "version: 2\nvehicles: []": "1: version: expected scene version 3, got 2",
    "duration: 5": "1: fleet: this key is missing",
    "fleet: []": "1: fleet: expected at least 1 entries",
    "- a\n- b": "1: expected keys and values",
    "fleet:\n\t- name: ego": "2: not valid YAML",
    EGO + "---\n" + EGO: "5: a second document",
    "fleet:\n  - name: ego": "2: fleet[0].blueprint: this key is missing",
    EGO.replace(
        "sedan", "sedna"
    ): "3: fleet[0].blueprint: unknown blueprint 'sedna'; did you mean 'sedan'?",
    EGO.replace("sedan", "cars/mine.yaml"): "3: fleet[0].blueprint: no such file",
    EGO.replace("sedan", "tire.slick"): "expected a blueprint, but tire.slick is a tire",
    EGO.replace("ego", "my-car"): "2: fleet[0].name: expected a ROS name",
    EGO.replace("ego", "2fast"): "did you mean 'car_2fast'?",
    EGO.replace("ego", "world"): "2: fleet[0].name: 'world' is the name of the world node",
    EGO + EGO[7:]: "4: fleet[1].name: 'ego' is already the name of bad.yaml:2",
    EGO + "    level: L7": "4: fleet[0].level: unknown level 'L7'",
    EGO + "terrain: {type: loop}": "level L2 cannot drive a loop; use L5",
    EGO + "terrain: {type: curved, radius: 4}": "expected a width of at most twice the radius",
    EGO + "terrain: {roughness: F}": "4: terrain.roughness: unknown value 'F'",
    EGO + "terrain: {type: service, name: 'a b'}": "4: terrain.name: expected a ROS name",
    EGO + "    overrides: {chassis.mass: 1, chassis: {mass: 2}}": "duplicate key",
    EGO + "    level: high": "expected one of: K, L1, L2",
    EGO + "    parts: {tyre: tire.slick}": "parts.tyre: unknown slot 'tyre'; did you mean 'tire'?",
    EGO + "    parts: {tire: tire.slik}": "unknown tire 'tire.slik'; did you mean 'tire.slick'?",
    EGO + "    parts: {tire: brakes.van}": "expected a tire, but brakes.van is a brakes",
    EGO
    + "    start: {yaw: 1, yaw_deg: 2}": "4: fleet[0].start.yaw_deg: give yaw or yaw_deg, not both",
    EGO + "    start: {along: 5}": "4: fleet[0].start.along: expected a `track`",
    EGO + "    track: ovel": "4: fleet[0].track: unknown track 'ovel'; did you mean 'oval'?",
    EGO + "    driver: step_stear": "did you mean 'step_steer'?",
    EGO + "    driver: {steer: auto}": "4: fleet[0].driver: `auto` needs a `track`",
    EGO + "    driver: {speed: 3, brake: 1}": "driver.brake: `speed` replaces pedals",
    EGO + "    driver: {throttle: 50}": "driver.throttle: expected a value from 0 to 1, got 50",
    EGO + "    driver: {gear: 0.5}": "driver.gear: expected -1, 0 or 1",
    EGO + "    driver: {steer: [0, 1]}": "rows of [t, value], but one row is 0",
    EGO + "    driver: {steer: [[2, 0], [1, 0]]}": "expected times in order",
    overriding(
        "chassis.mass: -5"
    ): "5: fleet[0].overrides.chassis.mass: expected more than 0, got -5",
    overriding(
        "chassis.mass: 100"
    ): "5: fleet[0].overrides.chassis.mass: expected more than the four wheels'",
    overriding(
        "chassis.mas: 5"
    ): "5: fleet[0].overrides.chassis.mas: unknown key 'mas'; did you mean 'mass'?",
    overriding(
        "chassis.cg_to_front_axle: 3"
    ): "5: fleet[0].overrides.chassis.cg_to_front_axle: expected the CG between",
    overriding(
        "chassis.wheelbase: 1"
    ): "5: fleet[0].overrides.chassis.wheelbase: expected the CG between",
    overriding(
        "steering.max_angle_deg: 120"
    ): "5: fleet[0].overrides.steering.max_angle_deg: expected at most 85.9437, got 120",
    overriding("drivetrain.layout: 4wd"): "unknown value '4wd'; did you mean",
    overriding("drivetrain.gear_ratios: [1, 2]"): "expected each ratio to be below the one before",
    overriding("tire.lateral.B: big"): "5: fleet[0].overrides.tire.lateral.B: expected a number",
    "terrain: {type: hieghtmap}\n"
    + EGO: "1: terrain.type: unknown terrain type 'hieghtmap'; did you mean 'heightmap'?",
    "terrain: {grade: 0.1}\n"
    + EGO: "1: terrain.grade: not a key of flat terrain; did you mean `type: inclined`?",
    "terrain: {type: heightmap, file: no.png}\n" + EGO: "1: terrain.file: no such file",
    "terrain: {patches: [{polygon: [[0, 0]], mu: 1}]}\n"
    + EGO: "terrain.patches[0].polygon: expected at least 3",
    "gui: " + "[" * 50 + "]" * 50: "more than 40 levels",
    "a0: &a0 [0]\n"
    + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)): "aliases included",
}


@pytest.mark.parametrize("command", ["check", "run", "up"])
@pytest.mark.parametrize(("text", "message"), BAD.items(), ids=range(len(BAD)))
def test_a_bad_scene_is_refused_with_its_place_and_cause(vdsim, tmp_path, command, text, message):
    outcome = vdsim(command, write("bad.yaml", text))
    assert outcome.status == 2
    assert re.match(r"error: bad\.yaml:\d+: ", outcome.err)
    assert message in outcome.err
    assert [each.name for each in tmp_path.iterdir()] == ["bad.yaml"]


def read(text):
    return parse_yaml(text, Source(None, "text")).plain()


def test_scalars_are_read_as_people_mean_them():
    found = read("[3e5, 1.E-3, .5, +2, 010, 1_000, '3e5', no, 1:10, 2024-01-02, True, ~]")
    assert found == [3e5, 0.001, 0.5, 2, 10, 1000, "3e5", "no", "1:10", "2024-01-02", True, None]


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**20), 10**20)
    | st.floats(allow_nan=False)
    | st.text()
    | st.sampled_from(["3e5", "010", "auto", "NULL"]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["x", "mass", "type", "name", "extends"]), inner)
    ),
    max_leaves=8,
)


@given(VALUES)
def test_what_is_written_reads_back(value):
    assert read(dump_yaml({"key": value})) == {"key": value}


KEYS = """fleet fleet.0 terrain terrain.type terrain.patches terrain.file name blueprint level parts
    parts.tire overrides start start.yaw_deg track driver driver.steer driver.steer_deg chassis
    tire.lugre tire.lateral drivetrain.torque_curve gui seed version"""


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(KEYS.split()), VALUES)
def test_any_value_at_any_key_loads_or_is_refused_in_words(key, value):
    with suppress(InputError):
        assert load_scene("hills", Options(settings={key: value})).fleet


def test_anchors_merges_and_degrees_work():
    text = """
        fleet:
          - &first
            name: a
            blueprint: sedan
            start: {yaw_deg: 90}
            overrides: {tire_rear.radius: 0.4, tire.radius: 0.3, steering: {max_angle: 0.5}}
            driver: {steer_deg: [[0, 0], [2, 180e-1]]}
          - {<<: *first, name: b}
    """
    for vehicle in load_scene(write("scene.yaml", text)).fleet:
        parts = vehicle.parts
        assert (parts.tire_front.radius, parts.tire_rear.radius) == (0.3, 0.4)
        assert (vehicle.start.yaw, parts.steering.max_angle) == (approx(math.pi / 2), 0.5)
        assert vehicle.driver.steer[1] == approx([2, math.pi / 10])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_scene_saved_on_windows_is_the_same_scene(tmp_path, encoding):
    path = tmp_path / "my scène.YML"
    path.write_bytes(f"description: Café\n{EGO}".replace("\n", "\r\n").encode(encoding))
    assert open_scene(path).plain() == read(f"description: Café\n{EGO}")


def changed(*assignments, scene="two_vehicle_race"):
    return load_scene(scene, Options(settings=parse_settings(assignments)))


def test_set_reaches_the_scene_the_fleet_and_one_vehicle():
    scene = changed(
        "terrain.mu=5e-1",
        "chassis.mass=1600",
        "sports.chassis.mass=1300",
        "sedan.level=K",
        "fleet.1.start.speed=4",
    )
    assert scene.terrain.mu == 0.5
    assert [(each.parts.chassis.mass, each.level, each.start_speed) for each in scene.fleet] == [
        (1600, "K", 0),
        (1300, "L2", 4),
    ]


def test_set_reaches_into_a_named_maneuver():
    driver = changed("lugre.driver.gear=1", scene="lugre_grade_demo").fleet[0].driver
    assert (driver.gear, driver.brake[0]) == (1, [5, 0.4])


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("chasis.mass=1", "--set: chasis.mass: unknown key 'chasis'; did you mean 'chassis'?"),
        ("sedan.chasis.mass=1", "did you mean 'chassis'?"),
        ("terrain.muu=1", "--set: terrain.muu: unknown key 'muu'; did you mean 'mu'?"),
        ("chassis.mass=heavy", "--set: chassis.mass: expected a number, got 'heavy'"),
        ("fleet.7.level=K", "expected an index below 2"),
    ],
)
def test_a_bad_set_is_refused(assignment, message):
    with pytest.raises(InputError, match=re.escape(message)):
        changed(assignment)


@pytest.mark.parametrize(
    ("assignments", "reason"),
    [
        (["suspension.damping_rebound=1"], "at level L2"),
        (["level=K", "tire.lateral.B=9"], "at level K"),
        (["tire.cornering_stiffness=5e4"], "while backend is 'mf96'"),
        (["tire.lugre.enabled=no", "tire.lugre.sigma0=3e5"], "while lugre.enabled is false"),
        (["sedan.drivetrain.lsd_preload=1"], "while differential is 'open'"),
    ],
)
def test_an_override_without_effect_is_reported_once(assignments, reason):
    key = assignments[-1].partition("=")[0]
    assert changed(*assignments).notes == (f"--set: {key}: has no effect on the motion {reason}",)
