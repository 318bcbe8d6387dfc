"""What must hold of actors, sensors, faults and signals in any run, as the manual states it.

Each function returns what is wrong, or None.
"""

import math

import numpy as np

RUNAWAY = 400.0  # m/s, twice the fastest start
_ROUNDING = 1e-9
_RANGES = {
    "gap": (0, 250),
    **dict.fromkeys(("ttc", "headway", "clearance"), (0, 100)),
    **dict.fromkeys(("min_gap", "min_ttc", "min_clearance"), (0, 250)),
    **dict.fromkeys(("throttle", "brake", "off_road", "collision"), (0, 1)),
    **{f"brake_torque_{wheel}": (0, math.inf) for wheel in ("fl", "fr", "rl", "rr")},
    "impact_speed": (0, 2 * RUNAWAY),
    "lane_offset": (-10, 10),
}


def actor_problem(simulation):
    """Check that each actor has a finite pose, and has not run away."""
    for name in simulation.actors.names:
        state = simulation.state(name)
        for signal, value in state.items():
            if not math.isfinite(value):
                return f"{signal} of {name} is not finite"
        if abs(state["speed"]) > RUNAWAY or state["traveled"] > RUNAWAY * simulation.time:
            return f"{name} has run away"
    return None


def reading_problem(simulation):
    """Check that no reading holds NaN, and that none is missing without a fault that loses it."""
    for sensor in simulation.cars["ego"].spec.sensors:
        reading = simulation.sense("ego", sensor.topic)
        if reading is not None and np.isnan(reading).any():
            return f"a reading of {sensor.topic} holds NaN"
        if reading is None and not any(
            period.target == f"sensor {sensor.topic}"
            and period.kind in ("drop", "delay")
            and (period.end is None or period.end >= simulation.time - _ROUNDING)
            for period in simulation.faults.periods
        ):
            return f"a reading of {sensor.topic} is missing"
    return None


def signal_problem(car, rows):
    """Check the signals' ranges, their running least values, and the battery's totals."""
    columns, parts = dict(zip(car.signals, rows.T, strict=False)), car.spec.parts
    ranges = _RANGES | {"steer": (-parts.steering.max_angle, parts.steering.max_angle)}
    for name in ("abs", "traction", "stability"):
        ranges[f"{name}_active"] = 0, bool(parts.assists and getattr(parts.assists, name).enabled)
    broken = {
        f"{name} is outside {low:g} to {high:g}": (columns[name] < low - _ROUNDING)
        | (columns[name] > high + _ROUNDING)
        for name, (low, high) in ranges.items()
        if name in columns
    }
    for name in (name for name in ("gap", "ttc", "clearance") if name in columns):
        least = columns[f"min_{name}"]
        so_far = np.minimum.accumulate(np.minimum(least, columns[name]))
        broken[f"min_{name} is not the least so far"] = least > so_far + _ROUNDING
    for name in (name for name in ("energy_used", "energy_recovered") if name in columns):
        broken[f"{name} falls"] = np.diff(columns[name], prepend=0) < 0
    for what, where in broken.items():
        if where.any():
            return f"{what} at t = {columns['t'][where.argmax()]:g} s"
    return None


def cue_problem(simulation):
    """Check that timed events fire at their first tick, and that faults start and end on cue."""
    tick, now, cues = 1 / simulation.scene.clock.rate, simulation.time, []
    for event in simulation.scene.events:
        fired, due = simulation.fired.get(event.name, ()), event.keys.when.get("t")
        is_due = due is not None and due + tick <= now
        if is_due and not (len(fired) == 1 and -_ROUNDING <= fired[0] - due < tick):
            return f"{event.name} was due at t = {due:g} s, but has fired at {fired}"
        cues += [(time, do) for time in fired for do, _ in event.actions if do.fault]
    periods = [(each.target, each.kind, each.start, each.end) for each in simulation.faults.periods]
    for time, do in (cue for cue in cues if cue[0] < now):
        latest = time + (do.duration or math.inf) + tick
        earliest = min(
            latest - tick,
            *(  # a later action may end or replace it
                later
                for later, other in cues
                if other is not do
                and later >= time
                and other.fault.target in (None, do.fault.target)
            ),
            now,
        )
        for kind in do.fault.starting if earliest > time else ():
            if not any(
                (target, its_kind) == (do.fault.target, kind)
                and abs(start - time) < _ROUNDING
                and earliest - _ROUNDING <= (now if end is None else end) <= latest + _ROUNDING
                for target, its_kind, start, end in periods
            ):
                return f"{kind} of {do.fault.target} was cued at t = {time:g} s, unlike {periods}"
    return None
