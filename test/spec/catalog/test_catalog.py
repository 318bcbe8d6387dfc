"""The shipped catalog, `extends`, and the user's own pack."""

import json
import math
from pathlib import Path

import pytest
import yaml
from pytest import approx

from support.commands import write
from support.driving import BLUEPRINTS, ROOT, G, drive, every_blueprint
from vdsim_ros import Vehicle
from vdsim_ros.spec.catalog.index import BUILT_IN, built_in

CATALOG = ROOT / "catalog"
MANIFEST = yaml.safe_load((CATALOG / "manifest.yaml").read_text())


def test_the_manifest_lists_each_file_under_its_id_and_each_names_its_source():
    files = {path: yaml.safe_load(path.read_text()) for path in CATALOG.glob("*/**/*.yaml")}
    listed = MANIFEST["blueprints"] | MANIFEST["parts"]
    assert {CATALOG / path: name for name, path in listed.items()} == {
        path: document["id"] for path, document in files.items()
    }
    assert all(document["source"] and document["description"] for document in files.values())
    assert set(MANIFEST["blueprints"]) == {*BLUEPRINTS, "f1tenth_gym", "road_car", "skid_robot"}


def test_everything_shipped_passes_check_without_a_warning(vdsim):
    names = [
        *MANIFEST["blueprints"],
        *MANIFEST["parts"],
        *(n for k in BUILT_IN for n in built_in(k)),
    ]
    outcome = vdsim("check", *names)
    assert (outcome.status, outcome.err, outcome.out.count(": ok (")) == (0, "", len(names))


# What vehicles of each kind do, by general knowledge: top speed in m/s, seconds to 100 km/h (to
# half the top speed for the small ones), peak braking in g, and metres between kerbs.
KINDS = {
    "sedan": ((55, 68), (7, 11), (0.8, 1.1), (10, 12)),
    "sports": ((75, 90), (3.5, 5.5), (0.9, 1.35), (10, 12.5)),
    "suv": ((52, 65), (7, 11), (0.75, 1.05), (11, 13)),
    "van": ((38, 48), (13, 21), (0.7, 1.0), (12, 15)),
    "formula_student": ((28, 38), (2, 4), (1.4, 2.6), (6, 9)),
    "robot": ((2, 6), (0.3, 2), (0.5, 1.0), (1.5, 3.5)),
    "f1tenth": ((7, 20), (0.5, 2), (0.5, 1.1), (1.4, 2.4)),
}


@every_blueprint
def test_a_blueprint_performs_like_its_kind(blueprint):
    launch = drive(90, blueprint=blueprint, speed=200)
    top = launch["vx"][-1]
    mark = 100 / 3.6 if top > 28 else top / 2
    stop = drive(6, blueprint=blueprint, start={"speed": mark}, brake=[[0, 0], [1, 1]])
    handling = Vehicle.preset(blueprint).handling()
    sprint = launch["t"][launch["vx"] > mark][0]
    found = (top, sprint, -stop["cg_ax"].min() / G, 2 * handling.kerb_radius)
    for value, (low, high) in zip(found, KINDS[blueprint], strict=True):
        assert low < value < high
    assert 0 < math.degrees(handling.understeer * G) < 5


def test_a_users_own_vehicle_takes_ten_lines_and_paths_follow_their_file():
    write(
        "cars/parts/grippy.yaml",
        "id: tire.grippy\nextends: tire.default_pacejka\nbody: {lateral: {D: 1.3}}",
    )
    write(
        "cars/taxi.yaml",
        """
        id: taxi
        extends: sedan
        level: L1
        parts:
          tire_rear: parts/grippy.yaml
        overrides:
          chassis.mass: 1750
        """,
    )
    write("long_taxi.yaml", "extends: cars/taxi.yaml\noverrides: {chassis: {wheelbase: 3.1}}")
    parts = Vehicle.preset("long_taxi.yaml").checked()
    assert (parts.chassis.mass, parts.chassis.wheelbase) == (1750, 3.1)
    assert parts.tire_rear.lateral == parts.tire_front.lateral.model_copy(update={"D": 1.3})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: mine.yaml\nlevel: K", "`extends` leads back"),
        ("id: mine\nparts: {chassis: chassis.van}", "no part for steering, brakes"),
        ("id: tyre.mine\nbody: {}", "unknown part type 'tyre'; did you mean 'tire'?"),
        (
            "id: brakes.mine\nbody:\n  max_torque: 5",
            "mine.yaml:2: body.front_share: this key is missing",
        ),
        ("id: tire.mine\nextends: brakes.van", "expected a tire, but brakes.van is a brakes"),
        ("version: 2\nid: mine\nextends: van", "expected catalog version 1, got 2"),
        ("steer: 0.1\nsped: 3", "mine.yaml:2: sped: unknown key 'sped'; did you mean 'speed'?"),
    ],
)
def test_a_bad_file_of_any_kind_is_refused(vdsim, text, message):
    outcome = vdsim("check", write("mine.yaml", text), "sedan")
    assert (outcome.status, outcome.out) == (2, "sedan: ok (blueprint)\n")
    assert message in outcome.err


@pytest.mark.parametrize(
    ("override", "warning"),
    [
        ("drivetrain.engine_rotational_inertia: 2", "more than the vehicle's mass of 1500 kg"),
        ("chassis.inertia_yaw: 25", "inertia_yaw is 25"),
        ("chassis.cg_height: 5.4", "would tip over"),
        ("brakes.max_torque: 700", "the brakes give only 0.15 g"),
        ("tire.radius: 3.2", "wheels overlap"),
        ("tire.nominal_load: 370", "far from its nominal_load"),
    ],
)
def test_check_warns_of_what_is_legal_but_implausible(vdsim, override, warning):
    outcome = vdsim("check", write("odd.yaml", f"extends: sedan\noverrides: {{{override}}}"))
    assert outcome.status == 0
    assert "warning: odd.yaml: " in outcome.err
    assert warning in outcome.err


def test_show_derives_loads_stiffnesses_understeer_and_turning_radius(vdsim):
    blueprint = """
        extends: sedan
        overrides:
          chassis: {mass: 1000, wheelbase: 2.5, cg_to_front_axle: 1}
          steering.max_angle_deg: 45
          tire: {load_sensitivity: 0, lateral: {B: 10, C: 1, D: 1}}
          tire_rear.lateral.B: 20
    """
    write("mine.yaml", blueprint)
    derived = json.loads(vdsim("catalog", "show", "mine.yaml", "--json").out)["derived"]
    assert derived["axle_loads"] == approx([5886, 3924])
    assert derived["cornering_stiffnesses"] == approx([58860, 78480])
    assert (derived["understeer"], derived["turning_radius"]) == approx((0.05 / G, 2.5))
    text = vdsim("catalog", "show", "mine.yaml").out
    for fact in ("front 5886, rear 3924 N", "front 58860, rear 78480", "2.86 deg/g", "2.50 m at"):
        assert fact in text


def test_show_and_check_name_skid_steer_assists_and_an_electric_drive(vdsim):
    derived = json.loads(vdsim("catalog", "show", "skid_robot", "--json").out)["derived"]
    assert derived["turning_radius"] is derived["kerb_radius"] is derived["understeer"] is None
    text = vdsim("catalog", "show", "skid_robot").out
    assert "on the spot" in text and "assists: none" in text and "electric.efficiency" in text
    assert "max_angle" not in text and "understeer" not in text
    assert "assists: assists.all" in vdsim("catalog", "show", "road_car").out
    outcome = vdsim("check", "skid_robot", write("low.yaml", "extends: road_car\nlevel: L1"))
    assert "skid steer; electric drive" in outcome.out and "abs, traction, stab" in outcome.out
    assert "without effect at its level, L1: stability" in outcome.err


def test_a_clone_joins_the_catalog_and_never_overwrites(vdsim):
    tire = Path(vdsim("catalog", "clone", "tire.kinematic_fallback", "wet").out.strip())
    car = Path(vdsim("catalog", "clone", "sedan", "mine").out.strip())
    assert Vehicle.preset("mine").checked() == Vehicle.preset("sedan").checked()
    edited = tire.read_text().replace("D: 1.02", "D: 0.6")
    tire.write_text(edited.replace("description: ", "description: '[b]My tire' # "))
    car.write_text(car.read_text().replace("tire.default_pacejka", "tire.wet"))
    assert Vehicle.preset("mine").checked().tire_rear.lateral.D == 0.6
    assert ["tire.wet", "tire", "user", "[b]My"] in [
        line.split()[:4] for line in vdsim("catalog", "list", "tire").out.splitlines()
    ]
    for taken in ("mine", "van"):
        assert "is already the id of" in vdsim("catalog", "clone", "sedan", taken).err
    assert vdsim("catalog", "clone", "sedan", "../escape").status == 2


def test_no_two_parts_share_an_id_and_a_broken_file_harms_no_other(vdsim):
    write("home/packages/team/broken.yaml", "id: [")
    outcome = vdsim("check", "sedan")
    assert outcome.status == 0
    assert "left out of the catalog" in outcome.err
    write("home/packages/team/parts/tire.yaml", "id: tire.slick\nextends: tire.rc")
    outcome = vdsim("check", "sedan")
    assert outcome.status == 0
    assert "tire.yaml:1: id: 'tire.slick' is already the id of" in outcome.err


def test_a_saved_scene_is_shown_and_checked_by_the_name_under_which_it_is_listed(vdsim):
    text = "fleet: [{name: ego, blueprint: sedan}]"
    write("home/scenes/mine.yaml", text)
    assert "mine" in vdsim("catalog", "list", "scene").out
    assert text in vdsim("catalog", "show", "mine").out
    assert vdsim("check", "mine").out == "mine: ok (scene)\n"
