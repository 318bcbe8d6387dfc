"""Checking any file that users write, as far as is possible without driving."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from vdsim_ros.analysis.kc.agreement import disagreements
from vdsim_ros.analysis.kc.subject import TABLE_SUFFIXES, part_of_table
from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.text import read_text
from vdsim_ros.formats.tir import read_tir
from vdsim_ros.runs.checks import check_for
from vdsim_ros.sim.car import Car
from vdsim_ros.sim.linkage import Linkage
from vdsim_ros.sim.stage import Stage
from vdsim_ros.sim.terrain import Terrain
from vdsim_ros.sim.track import Track
from vdsim_ros.spec.blueprint import BlueprintFile, PartFile, load_part
from vdsim_ros.spec.browse import is_blueprint
from vdsim_ros.spec.catalog import BUILT_IN, Catalog, built_in, existing_file, is_path, saved_scenes
from vdsim_ros.spec.driver import Driver
from vdsim_ros.spec.kinematics import WITH_HARDPOINTS, Kinematics
from vdsim_ros.spec.model import Model, validate
from vdsim_ros.spec.parts import Chassis
from vdsim_ros.spec.plausibility import chassis_doubts, tire_doubts, vehicle_doubts
from vdsim_ros.spec.resolve import load_scene
from vdsim_ros.spec.scene import Scene, SceneFile
from vdsim_ros.spec.source import Source
from vdsim_ros.spec.terrain import Flat, Inclined, Service
from vdsim_ros.spec.tire import Tire
from vdsim_ros.topics.wiring import check_wiring


def _locate(catalog: Catalog, name: str) -> Path:
    if is_path(name) or (len(name) < 200 and Path(name).is_file()):
        return existing_file(Source(name, "check"))
    known = saved_scenes() | {key: listing.path for key, listing in catalog.listings.items()}
    known |= {key: path for kind in BUILT_IN for key, path in built_in(kind).items()}
    if name not in known:
        raise InputError(unknown("file, id or built-in name", name, known))
    return known[name]


def _start_doubts(car: Car) -> Iterator[str]:
    terrain, parts = car.terrain.spec, car.spec.parts
    if isinstance(terrain, Inclined) and math.hypot(terrain.grade, terrain.bank) > 1:
        yield "the ground is steeper than 45°; grade and bank are rises per metre, not percent"
    if car.terrain.grid:
        axes = zip(car.start, car.terrain.grid.window.axes, strict=True)
        if any(not axis[0] <= at <= axis[-1] for at, axis in axes):
            yield "it starts beyond the map's edge; the map's middle is at terrain.center"
    for sensor in car.spec.sensors:
        if sensor.rate > car.stage.clock.rate:
            yield f"its {sensor.type} runs at the scene's rate, not at {sensor.rate:g} Hz"
    gearing = parts.drivetrain.gear_ratios[-1] * parts.drivetrain.final_drive_ratio
    top = car.params.drivetrain.rev_limit / gearing * parts.tire_rear.radius
    if abs(car.spec.start_speed) > top:
        yield f"it starts at {car.spec.start_speed:g} m/s, but is geared for {top:.3g}"


def _doubts(scene: Scene, any_level: bool = False) -> list[list[str]]:
    """Builds every vehicle, which reads its track and the terrain; returns each one's doubts."""
    stage = Stage(scene, Terrain(Flat()) if isinstance(scene.terrain, Service) else None)
    return _doubts_of(scene, {spec.name: Car(spec, stage) for spec in scene.fleet}, any_level)


def _doubts_of(scene: Scene, cars: dict[str, Car], any_level: bool = False) -> list[list[str]]:
    check_wiring(scene.fleet)
    for each in scene.expect:
        check_for(each, cars[each.vehicle].signals)
    return [
        [
            *vehicle_doubts(car.spec.parts, car.spec.driver),
            *_start_doubts(car),
            *(
                disagreements(car.spec.parts)
                if any_level or car.spec.level in WITH_HARDPOINTS
                else ()
            ),
        ]
        for car in cars.values()
    ]


def _warnings(scene: Scene, doubts: list[list[str]]) -> list[str]:
    pairs = zip(scene.fleet, doubts, strict=True)
    named = [f"{each.where}: {each.name}: {doubt}" for each, found in pairs for doubt in found]
    return [*scene.notes, *named]


def vehicle_warnings(scene: Scene, cars: dict[str, Car]) -> list[str]:
    """The rest of a scene's check, once its vehicles are built."""
    return _warnings(scene, _doubts_of(scene, cars))


def check_file(name: str) -> tuple[str, list[str]]:
    """What it is, and any warnings. Its keys tell what kind of file it is."""
    catalog = Catalog()
    path = _locate(catalog, name)
    if path.suffix.lower() == ".tir":
        tir = read_tir(path)
        return f"Magic Formula {'6.1' if tir.modern else '5.2'} tire", tir.notes
    if path.suffix.lower() in TABLE_SUFFIXES:
        if re.search(r"(?i)wheel.cent|(lower|upper|pivot).(inner|outer|front)", read_text(path)):
            corner = validate(Kinematics, part_of_table(path).body)
            return f"hardpoints of a {Linkage(corner, f'the corner in {path}').part.layout}", []
        track = Track(path)
        edges = "with" if track.has_edges else "without"
        return (
            f"{'closed' if track.closed else 'open'} track of {track.length:.1f} m {edges} edges",
            [],
        )
    document = catalog.read(path)
    keys = document.entries().keys()
    models: tuple[type[Model], ...] = (SceneFile, Driver, BlueprintFile, PartFile)
    model = max(models, key=lambda each: len(keys & each.model_fields.keys()))
    if "fleet" in keys or model is SceneFile:
        scene = load_scene(document)
        return "scene", _warnings(scene, _doubts(scene))
    if model is Driver:
        validate(Driver, document)
        return "maneuver", []
    if is_blueprint(catalog, document):
        entry = document.holding({"name": "the_vehicle", "blueprint": document})
        scene = load_scene(document.holding({"fleet": [entry]}))
        return "blueprint", [f"{path}: {doubt}" for doubt in _doubts(scene, any_level=True)[0]]
    part = load_part(catalog, document)
    values = part.checked()
    if isinstance(values, Kinematics):
        Linkage(values, f"the corner in {path}")
    found = chassis_doubts(values) if isinstance(values, Chassis) else ()
    found = tire_doubts(values) if isinstance(values, Tire) else found
    return part.type, [f"{path}: {doubt}" for doubt in found]
