"""The straight-line test: accelerating from rest to the test speed, and braking from it."""

import math

import numpy as np

from vdsim_ros.analysis.standard.proving_ground import (
    KMH,
    FigureFormat,
    Procedure,
    ProcedureResult,
    ProvingGround,
    crossing,
)

_LONGEST, _AT_REST = 120.0, 0.02  # s, m/s


def _run(ground: ProvingGround) -> ProcedureResult:
    """Launch and stop with a floored pedal and with the speed controller, and keep the better."""
    speed, result = ground.conditions.speed, ProcedureResult()
    # A speed far out of reach makes the controller use all the grip, without wheelspin.
    launches = [
        ground.drive(_LONGEST, 0.0, command=command, until=lambda now: now["vx"] > speed)
        for command in ({"throttle": 1.0}, {"speed": 200.0})
    ]
    times = np.array([crossing(log["t"], log["vx"], speed) for log in launches])
    if not np.isnan(times).all():
        log, time = launches[int(np.nanargmin(times))], np.nanmin(times)
        result.figures["acceleration_time"] = time
        shown = log["t"] <= time
        result.curves["Accelerating (km/h)"] = log["t"][shown], log["vx"][shown] / KMH

    stops = {}
    # Aiming for a stop, the driver would ease off toward the end.
    for name, command in {"floored": {"brake": 1.0}, "eased": {"speed": -200.0}}.items():
        log = ground.drive(_LONGEST, speed, command=command, until=lambda now: now["vx"] < _AT_REST)
        if not math.isnan(distance := crossing(log["x"] - log["x"][0], -log["vx"], -_AT_REST)):
            stops[name] = distance, log
    if "floored" in stops:
        result.figures["braking_distance_floored"] = stops["floored"][0]
    if stops:
        result.figures["braking_distance"], log = min(stops.values(), key=lambda stop: stop[0])
        shown = np.logical_and.accumulate(log["vx"] > _AT_REST)
        result.curves["Braking (km/h)"] = log["t"][shown], log["vx"][shown] / KMH
    return result


STRAIGHT = Procedure(
    "Acceleration and braking",
    _run,
    lambda conditions: (
        f"Between rest and {conditions.speed / KMH:.3g} km/h, from the command on. Each is the "
        "better of a floored pedal and a driver who keeps the wheels from spinning or locking."
    ),
    {
        "acceleration_time": FigureFormat("Time from rest", "s"),
        "braking_distance": FigureFormat("Braking distance", "m"),
        "braking_distance_floored": FigureFormat("The same with the pedal floored", "m"),
    },
    "Time (s)",
)
