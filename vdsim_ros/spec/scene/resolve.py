"""Checking a scene as it was written, and resolving it into a `Scene`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from vdsim_ros.sim.sensors.registry import SENSOR_TYPES
from vdsim_ros.spec.catalog.blueprint import load_blueprint
from vdsim_ros.spec.catalog.index import Catalog, existing_file, file_or_built_in
from vdsim_ros.spec.core.keys import validate, validate_typed
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.scene.actors import ActorSpec, load_actor
from vdsim_ros.spec.scene.driver import AUTO, Driver, load_driver
from vdsim_ros.spec.scene.events import load_events
from vdsim_ros.spec.scene.expect import load_expectations
from vdsim_ros.spec.scene.keys import VERSION, Clock, FleetEntry, Scene, SceneFile, VehicleSpec
from vdsim_ros.spec.scene.obstacles import ObstaclesSpec, load_map, load_scenery
from vdsim_ros.spec.scene.options import Options, apply_options
from vdsim_ros.spec.scene.playing import (
    check_spawns,
    collision_checks,
    scenario_notes,
    with_blueprints,
    with_scenario,
    with_scenario_keys,
)
from vdsim_ros.spec.scene.road import RoadKeys, load_road
from vdsim_ros.spec.scene.scenario import SCENARIO_SUFFIX, ScenarioSpec
from vdsim_ros.spec.scene.stack import Rig
from vdsim_ros.spec.scene.terrain import SurfaceKeys, load_terrain
from vdsim_ros.spec.scene.traffic_warnings import traffic_warnings
from vdsim_ros.spec.scene.vehicle_checks import check_fit, vehicle_notes

SceneLike: TypeAlias = str | Path | Mapping[str, Any] | Source


def open_scene(scene: SceneLike) -> Source:
    """Return the unchecked document of a scene that is given by name, by path or as a dict."""
    if isinstance(scene, str | Path):
        path = file_or_built_in(Source(str(scene), "scene"), "scene")
        if path.suffix.lower() == SCENARIO_SUFFIX:
            return from_python({"scenario": {"file": path}}, Source(None, str(path)))
        return read_yaml(path)
    return from_python(scene, Source(None, "scene"))


def load_scene(
    scene: SceneLike, options: Options | None = None, catalog: Catalog | None = None
) -> Scene:
    """Open a scene, apply `options`, check it, and resolve every id and file in it.

    Scenes that share a `catalog` read each part's file only once.
    """
    source = open_scene(scene)
    if "fleet" not in source.entries() and source.entries().keys() & {"id", "extends"}:
        source.fail("expected a scene, but this is a blueprint or a part; name it in a `fleet`")
    source.check_version("scene", VERSION)
    catalog, scenario = catalog or Catalog(), None
    source, options = with_scenario_keys(source, options or Options())
    if source["scenario"].content is not None:
        source, scenario = with_scenario(source)
    source, overrides = apply_options(source, options)
    source = with_blueprints(source, scenario, catalog) if scenario else source
    header = validate(SceneFile, source)
    if not (header.fleet or scenario):
        source["fleet"].fail("expected at least 1 entries")
    has_origin = bool(header.origin.model_fields_set & {"lat", "lon"})
    road = None
    if header.road is not None:
        road = load_road(source["road"], header.origin if has_origin else None)
    terrain = load_terrain(source["terrain"], header.seed, road)
    fleet: dict[str, VehicleSpec] = {}
    notes: list[str] = []
    for index, (entry, written) in enumerate(
        zip(header.fleet, source["fleet"].content, strict=True)
    ):
        if entry.name in fleet:
            written["name"].fail(f"{entry.name!r} is already the name of {fleet[entry.name].where}")
        changes = [written["overrides"], *overrides.get(index, [])]
        vehicle = _vehicle(catalog, entry, written, changes, road)
        fleet[entry.name] = vehicle = in_scene(vehicle, scenario)
        check_fit(vehicle, written, terrain)
        notes += vehicle_notes(vehicle, changes)
    notes += catalog.notes.values()
    lockstep = header.lockstep if header.lockstep and header.lockstep.enabled else None
    duration = header.duration
    if scenario and duration is None:
        duration = scenario.time_limit(bool(lockstep))
    period = lockstep and lockstep.period
    if lockstep and period and abs(lockstep.ticks(header.rate) - period * header.rate) > 1e-6:
        source["lockstep"]["period"].fail(
            f"expected a whole number of ticks of {1 / header.rate:g} s; change it, or `rate`"
        )
    expect = [load_expectations(each, list(fleet)) for each in source["expect"].content or []]
    entities = (
        [each for each in scenario.actor_specs.values() if each.name not in scenario.vehicles]
        if scenario
        else []
    )
    actors = _actors(source["actors"], fleet, entities)
    if scenario:
        expect.insert(
            0, [*collision_checks(scenario, source, [e for group in expect for e in group])]
        )
        notes += scenario_notes(scenario, fleet)
    events = load_events(source["events"], list(fleet), [actor.name for actor in actors])
    if scenario:
        check_spawns(scenario, events)
    notes += traffic_warnings(actors[len(entities) :], events)
    asks_for_safety = any(each.needs_safety_signals for group in expect for each in group)
    obstacles = ObstaclesSpec(
        load_map(source["map"]) if header.map else None,
        existing_file(source["cones"]).absolute() if header.cones else None,
        tuple(each.box for each in header.obstacles),
        header.wall_threshold if header.map else None,
        header.wall_height,
        load_scenery(source["scenery"]),
        source["map"].path().absolute() if header.map else None,
    )
    return Scene(
        name=_name_of(source),
        description=header.description,
        clock=Clock(duration=duration, step=header.step, rate=header.rate),
        seed=header.seed,
        terrain=terrain,
        fleet=tuple(fleet.values()),
        wall_clock=header.clock == "wall",
        lockstep=lockstep,
        obstacles=obstacles,
        traffic=header.traffic,
        origin=header.origin,
        expect=tuple(each for group in expect for each in group),
        gui=header.gui,
        idle_lockstep=None if lockstep else header.lockstep,
        notes=tuple(dict.fromkeys(notes)),
        road=road,
        actors=actors,
        events=events,
        safety_signals=any(
            (header.safety_signals, road, actors, events, asks_for_safety, scenario)
        ),
        scenario=scenario,
    )


def _name_of(source: Source) -> str:
    """Return the name of a scene's file, or of a scenario that was given to it from outside."""
    file = source["scenario"]["file"]
    is_given = file.content is not None and (file.origin != source.origin or not source.line)
    return Path(file.content if is_given else source.origin).stem


def in_scene(vehicle: VehicleSpec, scenario: ScenarioSpec | None) -> VehicleSpec:
    """Return a vehicle that knows whether it is an entity of its scene's scenario."""
    is_entity = scenario is not None and vehicle.name in scenario.vehicles
    return replace(vehicle, in_scenario=True) if is_entity else vehicle


def _actors(
    written: Source, fleet: dict[str, VehicleSpec], entities: list[ActorSpec]
) -> tuple[ActorSpec, ...]:
    """Return a scenario's actors and then a scene's own, whose names must all differ."""
    actors = (*entities, *map(load_actor, written.content or []))
    places = {name: vehicle.where for name, vehicle in fleet.items()}
    for actor in actors:
        if actor.name in places:
            actor.written["name"].fail(
                f"{actor.name!r} is already the name of {places[actor.name]}"
            )
        places[actor.name] = actor.written.where
    if actors and "actors" in fleet:
        written.fail("their log is actors.csv, so give the vehicle `actors` another name")
    return actors


def load_vehicle(
    written: Source, terrain: SurfaceKeys, road: RoadKeys | None = None
) -> VehicleSpec:
    """Check and resolve a single fleet entry, to add it to a running scene with this `road`."""
    entry = validate(FleetEntry, written)
    vehicle = _vehicle(Catalog(), entry, written, [written["overrides"]], road)
    check_fit(vehicle, written, terrain)
    return vehicle


def _vehicle(
    catalog: Catalog,
    entry: FleetEntry,
    written: Source,
    overrides: list[Source],
    road: RoadKeys | None,
) -> VehicleSpec:
    assembly = load_blueprint(catalog, written["blueprint"])
    assembly.swap(catalog, written["parts"])
    for override in overrides:
        assembly.override(override)
    track = None if entry.track is None else file_or_built_in(written["track"], "track")
    if entry.start.along and (track is None or (entry.start.x, entry.start.y) != (None, None)):
        written["start"]["along"].fail("expected a `track` on this vehicle, and no x or y")
    if entry.route and (track or not road):
        written["route"].fail("expected a `road` in the scene, and no `track` on this vehicle")
    if entry.start.map_id is not None and not road:
        written["start"].fail("expected a `road` in the scene, since this names a lane")
    parts = assembly.checked(written["blueprint"])
    rig = {name: getattr(entry, name) for name in Rig.model_fields}
    if parts.steering.skids and entry.driver is None and "commands" not in entry.model_fields_set:
        rig["commands"] = ["twist", "pedals"]
    return VehicleSpec(
        name=entry.name,
        blueprint=assembly.id,
        level=entry.level or assembly.level,
        parts=parts,
        part_ids={slot: part.id for slot, part in assembly.parts.items()},
        start=entry.start,
        track=track and track.absolute(),
        driver=None if entry.driver is None else _driver(written["driver"], bool(track or road)),
        autostart=entry.autostart,
        rig=Rig.model_construct(**rig),
        sensors=tuple(
            validate_typed(SENSOR_TYPES, each, "sensor")
            for each in written["sensors"].content or []
        ),
        where=written.where,
        route=tuple(entry.route or ()),
        places={name: written[name].where for name in ("start", "route")},
    )


def _driver(written: Source, has_track: bool) -> Driver:
    driver = load_driver(written)
    if AUTO in (driver.steer, driver.speed) and not has_track:
        written.fail("`auto` needs a `track` on this vehicle, or a `road` in the scene")
    return driver
