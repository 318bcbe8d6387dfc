"""This builds small scenes with roads and actors, and returns what they do as arrays."""

import numpy as np

from support import opendrive as xodr
from vdsim_ros import Simulation
from vdsim_ros.sim.traffic.actor_set import ACTOR_SIGNALS

CAR_FRONT, CAR_REAR, CAR_HALF_WIDTH = 3.6, 0.9, 0.9
"""How far the box of an actor of the kind `car` reaches from its origin."""
FAR_AWAY = {"name": "ego", "blueprint": "sedan", "level": "K", "start": {"x": -5000, "y": -5000}}


def on(lane, s, speed=0, road=0, **keys):
    """Return the keys of a start on a lane."""
    return {"road": road, "lane": lane, "s": s, "speed": speed, **keys}


def ego(start, level="K", **keys):
    """Return a sedan that keeps its speed, and its lane if it starts on one."""
    steer = "auto" if start.keys() & {"road", "lanelet"} else 0
    driver = {"steer": steer, "speed": start.get("speed", 0)}
    entry = {"name": "ego", "blueprint": "sedan", "level": level, "start": start, "driver": driver}
    return entry | keys


def actor(name, start, **keys):
    return {"name": name, "start": start, **keys}


def scene(*actors, road="straight", vehicle=FAR_AWAY, **keys):
    return {"road": road, "fleet": [vehicle], "actors": list(actors), **keys}


def simulate(*actors, **keys):
    return Simulation(scene(*actors, **keys))


def outline_of(sim, name="ego"):
    """Return how far a vehicle's box reaches ahead of its origin, behind it and to each side."""
    chassis = sim.cars[name].spec.parts.chassis
    half, middle = chassis.length / 2, chassis.wheelbase / 2
    return half + middle, half - middle, chassis.width / 2


def drive(sim, seconds):
    """Advance, and return an array for each signal of each vehicle and actor, by their names."""
    of_actors = {}

    def watch(times, names, signals):
        for index, name in enumerate(names):
            of_actors.setdefault(name, []).append(np.column_stack([times, signals[:, index]]))

    watch(np.array([sim.time]), sim.actors.names, sim.actors.signals[None].copy())
    sim.scenario.watchers.append(watch)
    pieces = list(sim.record(seconds))
    sim.scenario.watchers.remove(watch)
    logs = {
        name: dict(zip(car.signals, np.vstack([each[name] for each in pieces]).T, strict=True))
        for name, car in sim.cars.items()
    }
    for name, rows in of_actors.items():
        logs[name] = dict(zip(("t", *ACTOR_SIGNALS), np.vstack(rows).T, strict=True))
    return logs


def at(log, name, time):
    """Return a signal at a time."""
    return float(np.interp(time, log["t"], log[name]))


def bend(folder, radius, *children, length=400, lanes=None):
    """Write a road that turns left about (0, radius), with the lanes 1, -1 and -2."""
    plan = xodr.geometry(xodr.tag("arc", curvature=1 / radius), length)
    lanes = lanes or xodr.section(xodr.lane(1), xodr.lane(-1), xodr.lane(-2))
    return xodr.write_map(
        folder / "bend.xodr", xodr.road(*children, length=length, plan=plan, lanes=lanes)
    )


def elevation(a, b=0, c=0):
    return xodr.tag("elevationProfile", xodr.cubic("elevation", a, b, c))


def superelevation(angle):
    return xodr.tag("lateralProfile", xodr.cubic("superelevation", angle))


def bridge(folder):
    """Write road 0 along +x at z = 0, and road 1 along +y, which arches 6 m over it at x = 100."""
    upper = xodr.road(
        elevation(0, 0.08, -0.08 / 300), id=1, length=300, x=100, y=-150, hdg=np.pi / 2
    )
    return xodr.write_map(folder / "bridge.xodr", xodr.road(length=200), upper)
