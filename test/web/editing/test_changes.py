"""What a form fills in by itself must work."""

import itertools

import numpy as np
import pytest

from vdsim_ros import Simulation
from vdsim_ros.analysis.kc.sweeps import lone_sweeps
from vdsim_ros.errors import InputError
from vdsim_ros.sim.linkage.corner import Linkage
from vdsim_ros.sim.sensors.registry import SENSOR_TYPES
from vdsim_ros.spec.catalog.browse import open_entry, overview
from vdsim_ros.spec.core.keys import all_keys, degree_keys, limits, validate
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.driver import Driver
from vdsim_ros.spec.scene.events import VERBS
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.spec.scene.start import Start
from vdsim_ros.spec.vehicle.kinematics import KINEMATICS, Kinematics
from vdsim_ros.spec.vehicle.layouts import LAYOUTS
from vdsim_ros.spec.vehicle.parts import PART_TYPES
from vdsim_ros.web.editing import scene_changes
from vdsim_ros.web.editing.hardpoints import points_for
from vdsim_ros.web.editing.in_force import vehicle_in_force
from vdsim_ros.web.pages.fields.inputs import as_text, from_text

EGO = {"name": "ego", "blueprint": "sedan"}


@pytest.mark.parametrize("order", [*itertools.permutations(["track", "script", "place"])])
def test_a_vehicle_follows_its_track_in_whichever_order_it_was_set_up(order):
    steps = {
        "track": lambda car: scene_changes.with_track(car, "circuit", []),
        "script": lambda car: car | {"driver": scene_changes.first_script(car)},
        "place": lambda car: scene_changes.next_vehicle([car], ["ego"]),
    }
    car = EGO
    for name in order:
        car = steps[name](car)
    sim = Simulation({"fleet": [car]})
    rows = np.concatenate([piece[car["name"]] for piece in sim.record(20)])
    log = dict(zip(sim.car(car["name"]).signals, rows.T, strict=True))
    assert abs(log["path_error"]).max() < 1 and log["speed"].mean() > 10
    assert load_scene({"fleet": [scene_changes.with_track(car, None, [])]}).fleet[0].track is None


@pytest.mark.parametrize("verb", VERBS)
def test_every_action_begins_with_valid_keys(verb):
    action = scene_changes.with_verb(
        {"who": "lead", "speed": 3, "rate": 2}, verb, ["lead"], ["ego"]
    )
    events = [{"when": {"t": {"min": 1}}, "do": action}]
    lead = {"name": "lead", "start": {"road": 0, "lane": -1, "s": 50}}
    scene = load_scene({"road": "straight", "fleet": [EGO], "actors": [lead], "events": events})
    assert scene.events[0].actions[0][0].verbs == [verb]
    Simulation(scene)  # this refuses an action on someone who cannot take it


@pytest.mark.parametrize("kind", SENSOR_TYPES)
def test_a_mounted_sensor_works_after_a_change_to_any_type(kind):
    sensor = scene_changes.completed("fleet[0].sensors[0]", {"type": kind, "pose": {"x": 3}})
    assert (
        Simulation({"fleet": [EGO | {"sensors": [sensor]}]}).scene.fleet[0].sensors[0].type == kind
    )


def test_a_vehicle_shows_the_values_that_act_in_it():
    chassis = {"extends": "chassis.sports", "body": {"mass": 1111}}
    entry = EGO | {"level": "L3", "blueprint": "road_car", "parts": {"chassis": chassis}}
    acting = vehicle_in_force(entry, load_scene({"fleet": [entry]}).fleet[0])
    assert (acting["level"], acting["parts"]["brakes"]) == ("L3", "brakes.sedan")
    assert acting["parts"]["chassis"]["body"]["mass"] == acting["overrides"]["chassis.mass"] == 1111
    assert acting["overrides"]["assists.abs.enabled"] is True


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("mirror", [(1, 1, 1), (-1, -1, 1)])
def test_every_shipped_suspension_moves_in_every_other_layout(layout, mirror):
    for name, *_ in overview(KINEMATICS):
        shipped = open_entry(name).values
        turned = {key: np.multiply(at, mirror).tolist() for key, at in shipped.hardpoints.items()}
        present = Kinematics(layout=shipped.layout, hardpoints=turned)
        part = Kinematics(layout=layout, hardpoints=points_for(layout, present))
        assert part.signs == present.signs
        assert part.hardpoints["wheel_centre"] == present.hardpoints["wheel_centre"]
        if name.endswith(("sedan_front", "f1tenth_rear")):
            assert np.isfinite(lone_sweeps(Linkage(part, name))["bump"]["camber_deg"]).all()


@pytest.mark.parametrize("model", [Start, Driver, *SENSOR_TYPES.values(), *PART_TYPES.values()])
def test_an_angle_in_degrees_is_refused_in_degrees(model):
    for spelt, name in degree_keys(model).items():
        if limits(all_keys(model)[name]) or model is Driver:
            with pytest.raises(InputError, match=rf"{spelt}: expected [^\n]*, got -123456\b"):
                validate(model, from_python({spelt: -123456}, Source(None, "file")))
    with pytest.raises(InputError, match=r"expected at most 85\.9437, got 120$"):
        validate(Start, from_python({"steer_deg": 120}, Source(None, "file")))


@pytest.mark.parametrize(
    "text", ["#4", "4 # m", "~", "null", "1,5", "[1, #2]", "a: b", "*x", "- 1"]
)
def test_a_field_that_is_not_empty_is_never_read_as_nothing_or_as_a_part_of_itself(text):
    assert from_text(text) == text


@pytest.mark.parametrize("value", [None, 3, -2.5e-7, True, "auto", [[0, 1.5], [2, 3]], {"a": [1]}])
def test_a_value_reads_back_from_its_field(value):
    assert from_text(as_text(value)) == value
