"""This writes short scenarios on small roads into the current folder, and plays them."""

import cmath
import math
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from support import opendrive as xodr
from support import xosc
from support.traffic import drive
from support.xosc import nested, tag
from vdsim_ros import Simulation
from vdsim_ros.folders import share_folder

RATE, TICK = 100, 0.01
NOSE, TAIL, HALF_WIDTH = 4.0, 1.0, 1.0
"""How far the box of a `car` reaches from its origin."""
RADIUS = 100.0
NOTHING = xosc.environment()
"""An action that does nothing, and takes no time."""
CROSSING = share_folder() / "config" / "roads" / "crossing.xodr"
"""Its arms 0 to 3 run for 200 m from the west, south, east and north, to 12 m from (212, 0)."""


def _lanes(numbers, link=0):
    """Return a section of 3.5 m lanes, each linked to the lane with `link` times its id."""
    ends = ({"before": link * each, "after": link * each} if link else {} for each in numbers)
    return xodr.section(*(xodr.lane(n, **end) for n, end in zip(numbers, ends, strict=True)))


def _arc(radius, length, **start):
    return xodr.geometry(xodr.tag("arc", curvature=1 / radius), length, **start)


def _half_ring(number):
    links = xodr.link("predecessor", 1 - number, "end") + xodr.link(
        "successor", 1 - number, "start"
    )
    plan = _arc(20, 20 * math.pi, y=40 * number, hdg=math.pi * number)
    lanes = _lanes((1, -1), 1)
    return xodr.road(id=number, length=20 * math.pi, plan=plan, lanes=lanes, links=links)


def _head_on(number):
    links, lanes = xodr.link("successor", 1 - number, "end"), _lanes((2, 1, -1, -2), -1)
    return xodr.road(id=number, x=200 * number, hdg=math.pi * number, lanes=lanes, links=links)


STRAIGHT = xodr.road(length=400, lanes=_lanes((2, 1, -1, -2, -3)))
"""Road 0 runs along +x from the origin."""
BEND = xodr.road(length=250, plan=_arc(RADIUS, 250), lanes=_lanes((2, 1, -1, -2)))
"""Road 0 turns left from the origin about (0, `RADIUS`)."""
JOINT = _head_on(0) + _head_on(1)
"""Road 0 runs from x = 0 to 100, where it meets the end of road 1, which runs from x = 200."""
RING = _half_ring(0) + _half_ring(1)
"""The roads 0 and 1 are the halves of a circle from the origin about (0, 20)."""


def on_bend(s, t, radius=RADIUS):
    """Return x, y and the heading at a place of `BEND`, or of any left turn from the origin."""
    point = radius * 1j + cmath.rect(radius - t, s / radius - math.pi / 2)
    return point.real, point.imag, s / radius


class Entity(NamedTuple):
    text: str
    initial: str


def entity(name, body, position=None, speed=None, *actions):
    """Return an entity with its initial actions. Without any, it is not present at the start."""
    first = xosc.teleport(position) if position else "", xosc.speed(speed) if speed else ""
    initial = "".join([*first, *actions])
    text = tag("ScenarioObject", body, name=name)
    return Entity(text, initial and tag("Private", initial, entityRef=name))


def box(center=1.5, length=5, width=2, height=1.5):
    size = tag("Dimensions", length=length, width=width, height=height)
    return tag("BoundingBox", tag("Center", x=center, y=0, z=height / 2), size)


def vehicle(category="car", outline=None, wheelbase=3.0, tracks=(1.7, 1.6), lock=0.6, **limits):
    wheels = {"maxSteering": lock, "wheelDiameter": 0.7, "positionZ": 0.35}
    axles = tag(
        "Axles",
        tag("FrontAxle", positionX=wheelbase, trackWidth=tracks[0], **wheels),
        tag("RearAxle", positionX=0, trackWidth=tracks[1], **wheels),
    )
    limits = {"maxSpeed": 70, "maxAcceleration": 100, "maxDeceleration": 100} | limits
    parts = outline or box(), tag("Performance", **limits), axles
    return tag("Vehicle", *parts, name="model", vehicleCategory=category)


def car(name, *start, **keys):
    """Return a car. `start` is its position, its speed and any further initial actions."""
    return entity(name, vehicle(**keys), *start)


def walker(name, *start):
    keys = {"name": "model", "mass": 80, "pedestrianCategory": "pedestrian"}
    return entity(name, tag("Pedestrian", box(0, 0.5, 0.5, 1.8), **keys), *start)


def event(name, *actions, when=None, priority="parallel", count=None):
    """Return an event, whose actions are named after it with a number from 0."""
    named = (tag("Action", a, name=f"{name}{i}") for i, a in enumerate(actions or [NOTHING]))
    keys = {"name": name, "priority": priority, "maximumExecutionCount": count}
    return tag("Event", *named, xosc.trigger("StartTrigger", when), **keys)


def group(who, *events, name="group", count=1, triggering=False):
    """Return a maneuver group with one maneuver, for the entities whose names `who` lists."""
    actors = tag("Actors", xosc.entity_refs(who), selectTriggeringEntities=triggering)
    maneuver = tag("Maneuver", *events, name=f"{name}_maneuver")
    return tag("ManeuverGroup", actors, maneuver, name=name, maximumExecutionCount=count)


def act(*groups, name="act", when=None, until=None):
    triggers = xosc.trigger("StartTrigger", when), xosc.trigger("StopTrigger", until)
    return tag("Act", *groups, *triggers, name=name)


def does(who, *actions, when=None, name="do", **keys):
    """Return a maneuver group with one event."""
    return group(who, event(name, *actions, when=when, **keys), name=f"{name}_group")


def mark(name, when, count=None):
    """Return a maneuver group with an event that only notes when its trigger holds."""
    return does("", when=when, name=name, count=count)


def end_of(name, transition="endTransition"):
    """Return a mark called `end`, which fires as an event's first action ends."""
    return mark("end", xosc.state("action", f"{name}0", transition))


def declared(kind, **values):
    """Return the declarations of each `Variable` or `Parameter`, in the types of their values."""
    types = {bool: "boolean", int: "int", float: "double", str: "string"}
    rows = (
        tag(f"{kind}Declaration", name=name, value=v, **{f"{kind.lower()}Type": types[type(v)]})
        for name, v in values.items()
    )
    return tag(f"{kind}Declarations", *rows)


@cache
def _shared_map(roads):
    """Return a folder that lasts as long as the tests, and a map in it that is read only once."""
    folder = TemporaryDirectory()
    return folder, xodr.write_map(Path(folder.name) / "map.xodr", roads)


def write(*parts, road=STRAIGHT, stop=1000, minor=3, path="test.xosc"):
    """Write a scenario from entities, selections, declarations, global actions, acts and groups.

    The groups share one act. `road` is the text of some roads, a path, or None.
    """
    path, entities = Path(path), [each for each in parts if isinstance(each, Entity)]
    path.parent.mkdir(parents=True, exist_ok=True)

    def those(*tags):
        return "".join(p for p in parts if isinstance(p, str) and p[1:].startswith(tags))

    if isinstance(road, str):
        road = _shared_map(road)[1]
    acts = those("Act ") + (those("ManeuverGroup") and act(those("ManeuverGroup"), name="main"))
    about = {"date": "2026-01-01T00:00:00", "description": "a test", "author": "vdsim"}
    text = tag(
        "OpenSCENARIO",
        tag("FileHeader", revMajor=1, revMinor=minor, **about),
        those("ParameterDeclarations", "VariableDeclarations"),
        those("CatalogLocations") or tag("CatalogLocations"),
        tag("RoadNetwork", tag("LogicFile", filepath=road) if road else ""),
        tag("Entities", *(each.text for each in entities), those("EntitySelection")),
        tag(
            "Storyboard",
            nested("Init/Actions", those("GlobalAction"), *(each.initial for each in entities)),
            acts and tag("Story", acts, name="story"),
            xosc.trigger("StopTrigger", stop),
        ),
    )
    path.write_text(text, encoding="utf-8")
    return path


def line_of(path, text):
    """Return the start of a message about the last line of a file that has a text."""
    lines = Path(path).read_text().splitlines()
    return f"{Path(path).name}:{max(i for i, line in enumerate(lines, 1) if text in line)}: "


def scene_of(path, level=None, keys=None, **scene):
    """Return a scene on flat ground that plays a file. Without a `level`, all are actors."""
    scenario = {"file": str(path), **({} if level else {"ego": "none"}), **(keys or {})}
    fleet = {"fleet": [{"name": "Ego", "level": level}]} if level else {}
    return {"scenario": scenario, "rate": RATE, "terrain": {"type": "flat"}, **fleet, **scene}


def start(*parts, level=None, keys=None, scene=None, **file):
    """Return the simulation of a scenario. `keys` are those of the scene's `scenario`."""
    return Simulation(scene_of(write(*parts, **file), level, keys, **scene or {}))


def play(seconds, *parts, **keys):
    """Return the signals of each entity by its name, and `Simulation.fired` as `fired`."""
    sim = start(*parts, **keys)
    return drive(sim, seconds) | {"fired": sim.fired}


def first_time(when, *parts, seconds=6, **keys):
    """Return when a trigger first holds, or None."""
    sim = start(*parts, mark("it", when), **keys)
    sim.advance(seconds)
    return next(iter(sim.fired.get("it", ())), None)


def pose(log, time=None):
    """Return x, y and the unit vector of the yaw, from a state or from a log at a time."""
    x, y, yaw = (
        log[name] if time is None else np.interp(time, log["t"], log[name])
        for name in ("x", "y", "yaw")
    )
    return posed(x, y, yaw)


def posed(x, y, yaw):
    """Return a pose as `pose` does, so that whole turns do not count."""
    return float(x), float(y), math.cos(yaw), math.sin(yaw)
