"""The form of a scene: its tabs, the lists of files and names, and what new items begin as."""

import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from nicegui import ui

from vdsim_ros.errors import VdsimError
from vdsim_ros.formats.openscenario.templates.resolving import declared_parameters
from vdsim_ros.sim.vehicle.signals import EVERY_SIGNAL
from vdsim_ros.spec.catalog.index import built_in
from vdsim_ros.spec.scene.events import VERBS
from vdsim_ros.spec.scene.expect import OVER_SIGNALS
from vdsim_ros.spec.scene.keys import VERSION, Scene, SceneFile, VehicleSpec
from vdsim_ros.spec.scene.scenario import ScenarioSpec
from vdsim_ros.web import store
from vdsim_ros.web.editing import scene_changes
from vdsim_ros.web.editing.cursor import Cursor
from vdsim_ros.web.editing.in_force import vehicle_in_force
from vdsim_ros.web.editing.scene_changes import items_of, keys_of
from vdsim_ros.web.editing.shapes import shape_of
from vdsim_ros.web.pages.fields import inputs
from vdsim_ros.web.pages.fields.groups import add_group
from vdsim_ros.web.pages.fields.sheet import FormKey, FormRules, Sheet
from vdsim_ros.web.pages.frame import box, button
from vdsim_ros.web.pages.uploads import add_upload_button
from vdsim_ros.web.pages.vehicle_form import IN_PLACE, add_reference, ids_of, vehicle_controls

Picked = tuple[float, float, float | None]
"""The x and y of a click in the view, and the heading if it was dragged."""
_TABS = {
    "Fleet": ["fleet"],
    "World": [
        *("terrain", "road", "obstacles", "scenery"),
        *("map", "wall_threshold", "wall_height", "cones", "origin"),
    ],
    "Traffic": ["actors", "events", "scenario"],
    "Run": [
        *("description", "duration", "step", "rate", "seed", "traffic", "safety_signals", "clock"),
        *("expect", "lockstep", "version", "gui"),
    ],
}
_OF_SCENARIO = "A scenario places and moves this scene's entities. Change them in its .xosc file."
_MOVED_ON = "Nothing was placed, since the scene has changed meanwhile. Try again."
_AHEAD = 20.0  # m from the first vehicle to an actor or an obstacle that is added
_PLACED = {"Start": True, "Box": True, "SceneryMesh": True, "Reach": False}  # each with a heading?


class SceneForm:
    """The rules of a scene's form, and the function that fills it.

    `document` returns the present draft, `start` the x, y and yaw at which its first vehicle last
    started, and `built` the scene last built from it. `pick` waits for a click in the view.
    """

    def __init__(
        self,
        document: Callable[[], store.Document],
        start: Callable[[], tuple[float, float, float]] = lambda: (0, 0, 0),
        built: Callable[[], Scene | None] = lambda: None,
        pick: Callable[[str], Awaitable[Picked | None]] | None = None,
    ) -> None:
        self._document, self._start, self._built, self._pick = document, start, built, pick
        # A key that may be a file alone, or a group with a `file`, is shown as that group.
        files = [key for key in store.FILE_KEYS if f"{key}.file" not in store.FILE_KEYS]
        controls = vehicle_controls() | dict.fromkeys(files, _add_file)
        controls |= dict.fromkeys(("When.who", "Do.who", "ExpectEntry.vehicle"), self._add_entity)
        controls |= dict.fromkeys(("Fault.stuck", "Fault.offset"), _add_fault_size)
        controls |= {"FleetEntry.driver": _add_driver, "FleetEntry.track": self._add_track}
        headers = {name: partial(self._add_placing, turns) for name, turns in _PLACED.items()}
        with_signals = [f"ExpectEntry.{kind}" for kind in OVER_SIGNALS]
        with_signals += ["EventEntry.when", "When.all", "When.any"]
        self.rules = FormRules(
            controls,
            headers | {"Do": self._add_verb},
            self._first_values(),
            dict.fromkeys(with_signals, lambda: EVERY_SIGNAL)
            | {"ScenarioKeys.parameters": self._parameters},
            scene_changes.completed,
        )

    def fill(self, sheet: Sheet) -> None:
        """Add the tabs, and the controls of the chosen one."""
        document = sheet.root.value
        has_road = document.get("road") is not None or document.get("scenario") is not None
        sheet.in_force = {"terrain": {"type": "road" if has_road else "flat"}}
        self.show_vehicles(sheet)
        sheet.opened.setdefault("terrain", True)
        tab = sheet.tabs(_TABS)
        skip = [key for name, keys in _TABS.items() if name != tab for key in keys]
        skip += ["version"] * (document.get("version") in (None, VERSION))
        skip += ["gui"] * ("gui" not in document)
        with box("panel"):
            sheet.add_problem_label("")
            if document.get("scenario") is not None and tab in ("Fleet", "Traffic"):
                ui.label(_OF_SCENARIO).classes("muted")
            add_group(sheet, sheet.root, shape_of(SceneFile), skip, order=_TABS[tab])

    def show_vehicles(self, sheet: Sheet) -> None:
        """Have the fleet's keys that are left out show what acts in the vehicles as last built."""
        built = self._vehicles()
        fleet = items_of(self._document().get("fleet"))
        acting = [vehicle_in_force(each, built.get(str(each.get("name")))) for each in fleet]
        sheet.in_force["fleet"] = acting

    def _vehicles(self) -> dict[str, VehicleSpec]:
        return {each.name: each for each in scene.fleet} if (scene := self._built()) else {}

    def _scenario(self) -> ScenarioSpec | None:
        return scene.scenario if (scene := self._built()) else None

    def _parameters(self) -> list[str]:
        with suppress(VdsimError):  # the check reports a file that is gone
            return declared_parameters(spec.tree.path) if (spec := self._scenario()) else []
        return []

    def _names(self, *lists: str) -> list[str]:
        entries = (each for name in lists for each in items_of(self._document().get(name)))
        own = [str(each["name"]) for each in entries if each.get("name")]
        if scenario := self._scenario():
            own += [
                name
                for name in scenario.actor_specs
                if ("fleet" if name in scenario.vehicles else "actors") in lists
            ]
        return list(dict.fromkeys(own))

    def _ahead(self, others: str) -> dict[str, float]:
        """Return a place ahead of the first vehicle, further on for each of the `others`."""
        x, y, yaw = self._start()
        reach = _AHEAD * (1 + len(items_of(self._document().get(others))) / 2)
        return scene_changes.placed({}, x + reach * math.cos(yaw), y + reach * math.sin(yaw), yaw)

    def _first_values(self) -> dict[str, Callable[[], Any]]:
        def vehicle() -> dict[str, Any]:
            fleet = items_of(self._document().get("fleet"))
            if not fleet and (scenario := self._scenario()) and scenario.vehicles:
                ego = self._vehicles()[scenario.vehicles[0]]
                return {"name": ego.name, "blueprint": ego.blueprint}
            return scene_changes.next_vehicle(fleet, self._names("fleet", "actors"))

        def actor() -> dict[str, Any]:
            name = scene_changes.free_name("actor", self._names("fleet", "actors"))
            return {"name": name, "kind": "car", "start": self._ahead("actors")}

        def action() -> dict[str, Any]:
            return self._with_verb({}, "speed" if self._document().get("actors") else "mu")

        def place() -> dict[str, float]:
            return {name: self._ahead("obstacles")[name] for name in "xy"}

        return {
            "fleet": vehicle,
            "actors": actor,
            "obstacles": lambda: {"box": self._ahead("obstacles") | {"length": 2, "width": 2}},
            "events": lambda: {"when": {"t": {"min": 5}}, "do": action()},
            "expect": lambda: {"always": {"collision": 0}},
            "scenery": lambda: next(iter(store.files_of("mesh")), ""),
            "FleetEntry.sensors": lambda: {"type": "lidar"},
            "EventEntry.do": action,
            "When.all": lambda: {"t": {"min": 5}},
            "When.any": lambda: {"t": {"min": 5}},
            "ExpectEntry.reach": place,
            "ExpectEntry.laps": lambda: {"count": 1},
            "terrain.patches": lambda: {
                "polygon": [[10, -5], [30, -5], [30, 5], [10, 5]],
                "mu": 0.3,
            },
        }

    def _add_entity(self, key: FormKey) -> None:
        lists = ["fleet"] if key.name == "vehicle" else ["fleet", "actors"]
        nobody = {None: "every vehicle"} if key.name == "vehicle" else inputs.left_out(key)
        inputs.add_select(key, lambda: nobody | {name: name for name in self._names(*lists)})

    def _add_track(self, key: FormKey) -> None:
        def take(track: str | None) -> None:
            vehicle = keys_of(key.group.value)
            others = [each for each in items_of(self._document()["fleet"]) if each is not vehicle]
            key.sheet.choose(key.group, scene_changes.with_track(vehicle, track, others))

        _add_file_list(key, ["track"], take)

    def _with_verb(self, action: Any, verb: str) -> dict[str, Any]:
        return scene_changes.with_verb(action, verb, self._names("actors"), self._names("fleet"))

    def _add_verb(self, sheet: Sheet, action: Cursor) -> None:
        def take(verb: str) -> None:
            sheet.added = {key for key in sheet.added if not key.startswith(f"{action.key}.")}
            sheet.choose(action, self._with_verb(action.value, verb))

        verb = next((each for each in VERBS if each in keys_of(action.value)), None)
        inputs.ValueList("action", {each: each for each in VERBS}, verb, take)

    def _add_placing(self, turns: bool, sheet: Sheet, place: Cursor) -> None:
        async def pick() -> None:
            assert self._pick is not None
            prompt = "Click on the ground" + ", or drag to give a heading too" * turns
            with sheet.element.client.content:
                before = _lengths(self._document())
                picked = await self._pick(prompt)
                if picked and (sheet.element.is_deleted or _lengths(self._document()) != before):
                    ui.notify(_MOVED_ON)
                elif picked:
                    x, y, yaw = picked
                    sheet.choose(
                        place, scene_changes.placed(place.value, x, y, yaw if turns else None)
                    )

        if self._pick:
            button("Place in the view", "ads_click", pick).classes("wide")


def _lengths(value: Any) -> list[int]:
    """Return the lengths of all lists in a document. While they hold, an index names one item."""
    inner = value if isinstance(value, list) else keys_of(value).values()
    return [len(inner)] * isinstance(value, list) + [n for each in inner for n in _lengths(each)]


def _add_file_list(key: FormKey, kinds: list[str], take: Callable[[str | None], None]) -> None:
    """Add the list of the shipped and uploaded files that a key can name, and a way to add one."""
    options: dict[Any, str] = {None: "none"}
    for kind in kinds:
        options |= {name: name for name in built_in(kind)} if kind in ("track", "road") else {}
        options |= store.files_of(kind)
    with box("line wide"):
        inputs.add_select(key, options, take)
        add_upload_button(kinds, take)


def _add_file(key: FormKey) -> None:
    kinds, in_terrain = list(key.rule(store.FILE_KEYS)), key.group.key == "terrain"

    def take(file: str | None) -> None:
        if in_terrain:
            terrain = scene_changes.with_terrain_file(keys_of(key.group.value), file)
            return key.sheet.choose(key.group, terrain)
        is_whole = file is None and key.group.key in ("road", "scenario")
        key.sheet.choose(key.group if is_whole else key.cursor, file)

    if isinstance(key.cursor.value, list):  # rows that stand in the place of a file
        inputs.add_input(key)
    else:
        _add_file_list(key, [key.group["type"].value] if in_terrain else kinds, take)


def _add_driver(key: FormKey) -> None:
    options: dict[Any, str] = {None: "keyboard", IN_PLACE: "own script"} | ids_of("maneuver")
    options |= store.files_of("table")
    add_reference(
        key, lambda: options, lambda: scene_changes.first_script(keys_of(key.group.value))
    )


def _add_fault_size(key: FormKey) -> None:
    """Add a fault's angle, which for a pedal is a share of its travel instead."""
    inputs.add_input(key, may_be_angle=key.group["actuator"].value not in ("throttle", "brake"))
