"""Time a thousand cornering vehicles beside ten, on one thread and two, and in a `Batch`."""

import gc
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

from vdsim_ros import Batch, Simulation

SPEED, STEER, STEP_S = 10.0, 0.1, 0.001
STEPS, ROUNDS = 1_000_000, 7  # vehicle steps per timing; timings, of which the best counts


def fleet(count: int, level: str, threads: int = 1) -> Simulation:
    """Return a fleet in which all masses differ, so that no two could share constants."""
    entry = {"blueprint": "sedan", "level": level, "start": {"speed": SPEED}}
    entry["driver"] = {"speed": SPEED, "steer": STEER}
    entries = [
        {"name": f"car{index}", **entry, "overrides": {"chassis.mass": 1500 + index / 10}}
        for index in range(count)
    ]
    return Simulation({"traffic": False, "fleet": entries}, threads=threads)


def batch(count: int, level: str, period: float, threads: int = 1) -> Batch:
    settings = {"start.speed": SPEED}
    keys = {"commands": ["steer", "speed"], "signals": ["x", "y", "yaw", "vx", "vy", "yaw_rate"]}
    return Batch(
        "single_vehicle",
        count,
        level=level,
        period=period,
        threads=threads,
        settings=settings,
        **keys,
    )


def kilobytes_each(make: Callable[[int], Any], count: int = 100) -> float:
    """Return the kB per vehicle that Python and NumPy hold after `make`, scene included."""
    gc.collect()
    tracemalloc.start()
    kept = make(count)
    gc.collect()
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del kept
    return round(size / count / 1000, 1)


def best_in_turns(cases: dict[str, Callable[[], Any]]) -> list[dict[str, float]]:
    """Return each case's best microseconds per vehicle and step, in wall and in CPU time."""
    times: dict[str, list[Any]] = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, run in cases.items():
            began = time.perf_counter(), time.process_time()
            run()
            times[name].append(np.subtract((time.perf_counter(), time.process_time()), began))
    best = {name: (1e6 * np.min(each, axis=0) / STEPS).round(3) for name, each in times.items()}
    return [{name: float(each[clock]) for name, each in best.items()} for clock in (0, 1)]


def driving(sim: Simulation) -> Callable[[], None]:
    return lambda: sim.advance(STEPS * STEP_S / len(sim.cars))


def stepping(many: Batch) -> Callable[[], list[Any]]:
    commands = np.tile([STEER, SPEED], (len(many), 1))
    steps = round(STEPS * STEP_S / len(many) / many.period)
    return lambda: [many.step(commands) for _ in range(steps)]


def report(level: str = "L3") -> dict[str, Any]:
    one, two = fleet(1000, level), fleet(1000, level, threads=2)
    wall, cpu = best_in_turns(
        {
            "10": driving(fleet(10, level)),
            "1000": driving(one),
            "1000 on two threads": driving(two),
            "Batch of 1000, 5 ms": stepping(batch(1000, level, 0.005)),
            "Batch of 1000, 20 ms": stepping(batch(1000, level, 0.02)),
            "Batch of 1000, 20 ms, two threads": stepping(batch(1000, level, 0.02, threads=2)),
        }
    )
    pairs = zip(one.cars.values(), two.cars.values(), strict=True)
    return {
        "level": level,
        "wall_us_per_vehicle_step": wall,
        "cpu_us_per_vehicle_step": cpu,
        "1000 against 10": round(cpu["1000"] / cpu["10"], 2),
        "Batch at 20 ms against the kernel": round(cpu["Batch of 1000, 20 ms"] / cpu["10"], 2),
        "gain of two threads": round(wall["1000"] / wall["1000 on two threads"], 2),
        "identical bits": all(a.memory.tobytes() == b.memory.tobytes() for a, b in pairs),
        "kB_each": kilobytes_each(lambda count: fleet(count, level)),
        "kB_each in a Batch": kilobytes_each(lambda count: batch(count, level, 0.02), 1000),
    }
