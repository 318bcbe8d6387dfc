"""Drive random valid vehicles over random ground, smooth and sharp, with random commands.

A case fails if it is not finite, raises, runs away, or gains more energy than the work that is done
on it. One case in five also has to climb a step, and another to reach one verdict at every rate.
The other three are driven again with roads, actors, assists and faults drawn in.
A case depends on its seed alone. Exits with 1 if one fails.
"""

import argparse
import logging
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import yaml

from vdsim_ros import InputError, Simulation
from vdsim_ros.physics.output_records import Outputs
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.spec.scene.terrain import RoadSurface

sys.path.insert(0, str(Path(__file__).parent))
import endurance_trials
from endurance_cases import LEVELS, TERRAINS, Dice, case, ground_kind
from endurance_checks import RUNAWAY, actor_problem, cue_problem, reading_problem, signal_problem
from endurance_features import with_features
from energy_account import Account

TRIALS = {1: endurance_trials.climb, 3: endurance_trials.rates}  # by the seed's remainder of five
RATES_IN_TRAFFIC = 20  # one seed in so many also has that trial


class Bench:
    """A builder of simulations, which reuses the last terrain and the ground of every road."""

    def __init__(self):
        self._last, self._roads = [], []

    def simulation(self, keys):
        scene = load_scene(keys)
        kept = self._roads if isinstance(scene.terrain, RoadSurface) else self._last
        terrain = next((each for each in kept if each.spec == scene.terrain), None)
        if terrain is None:
            kept.append(terrain := Terrain(scene.terrain))
            del self._last[:-1]
        return Simulation(scene, terrain=terrain)


def fault(simulation, commands):
    """Drive the commands, and return what went wrong, or None. One without a kind only waits."""
    car, rate = simulation.cars["ego"], simulation.scene.clock.rate
    pieces, by_wheel = [car.outputs[None].copy()], False
    for pause, kind, values in commands:
        if kind:
            simulation.apply(Action(kind, "ego", values))
        end = simulation.ticks + round(pause * rate)
        while simulation.ticks < end:  # an event or a fault cuts a move short
            pieces.append(simulation.move(end - simulation.ticks, Outputs.SIZE)[0])
            if problem := actor_problem(simulation) or reading_problem(simulation):
                return f"{problem} at t = {simulation.time:g} s"
        by_wheel |= kind == "wheel_torques"
    rows, signals = np.concatenate(pieces), car.signals
    times = rows[:, signals.index("t")]
    if not (finite := np.isfinite(rows[:, : len(signals)]).all(axis=0)).all():
        return f"{signals[finite.argmin()]} is not finite"
    if (speeds := rows[:, signals.index("speed")]).max() > RUNAWAY:
        return f"it has run away to {speeds.max():.3g} m/s by t = {times[speeds.argmax()]:g} s"
    if problem := signal_problem(car, rows) or cue_problem(simulation):
        return problem
    if getattr(car.terrain.spec, "rail_guide", False):  # the guide does work on the car
        return None
    account = Account(car, rows, by_wheel, simulation.faults.periods)
    surplus, allowed = account.surplus(), account.allowance()
    if surplus[row := np.argmax(surplus / allowed)] > allowed[row]:
        gained = f"{surplus[row]:.3g} J, where {allowed[row]:.3g} are allowed,"
        return f"it has gained {gained} by t = {times[row]:g} s"
    return None


def featured(seed, seconds):
    """Return the scene and the commands of a seed's second drive."""
    return with_features(Dice(3, seed), *case(seed, seconds), seconds)


def second_part(bench, seed, entry, seconds):
    """Return what goes wrong in a seed's trial or in its second drive, or None.

    The vehicle has been accepted by now, so a refusal is a failure too.
    """
    if seed % 5 in TRIALS:
        return TRIALS[seed % 5](Dice(2, seed), entry)
    scene, commands = featured(seed, seconds)
    if problem := fault(bench.simulation(scene), commands):
        return f"in its second drive, on {scene.get('road', 'the same ground')}, {problem}"
    if seed % RATES_IN_TRAFFIC == 0:
        return endurance_trials.rates_in_traffic(Dice(4, seed), entry)
    return None


def endure(seeds, seconds):
    """Yield the outcome of each seed: its level if it passed, or "refused" or "failed"."""
    bench = Bench()
    for seed in sorted(seeds, key=lambda each: each % TERRAINS):
        scene, commands = case(seed, seconds)
        entry, simulation = scene["fleet"][0], None
        try:
            simulation = bench.simulation(scene)
            problem = fault(simulation, commands) or second_part(bench, seed, entry, seconds)
        except Exception as error:
            if simulation is None and isinstance(error, InputError):
                yield "refused"
                continue
            problem = repr(error)
        if problem:
            label = f"{entry['blueprint']} at {entry['level']} on {ground_kind(seed % TERRAINS)}"
            print(f"seed {seed}, {label}: {problem}", flush=True)
        yield "failed" if problem else entry["level"]


def tally(cases, first, seconds):
    """Run the cases, print the counts, and return the exit status.

    A vehicle that the simulator refuses as impossible is replaced by the next seed's.
    """
    counts = Counter()
    with suppress(KeyboardInterrupt):
        while (left := cases - counts.total() + counts["refused"]) and counts["refused"] <= cases:
            begin = first + counts.total()
            for outcome in endure(range(begin, begin + left), seconds):
                counts[outcome] += 1
    driven, levels = counts.total() - counts["refused"], (f"{counts[n]} at {n}" for n in LEVELS)
    print(
        f"{counts['failed']} of {driven} cases failed in {time.process_time():.0f} s of CPU; "
        f"{', '.join(levels)} passed, and {counts['refused']} more were refused"
    )
    return int(counts["failed"] > 0 or driven < cases)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=float, default=4, help="simulated, per case")
    parser.add_argument("--show", type=int, metavar="SEED", help="print a case; write its ground")
    parser.add_argument("--second", action="store_true", help="show the second drive instead")
    options = parser.parse_args()
    if options.cases < 1 or min(options.first, options.show or 0) < 0 or not options.seconds > 0:
        parser.error("expected at least one case, some seconds, and no seed below 0")
    if options.show is not None:
        scene, commands = (featured if options.second else case)(options.show, options.seconds)
        print(yaml.safe_dump(scene, sort_keys=False), end="")
        print(
            "\n".join(
                f"# {kind or 'wait'} {values} for {pause} s" for pause, kind, values in commands
            )
        )
        return 0
    logging.getLogger("vdsim_ros").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="vdsim-endure-") as folder:
        os.chdir(folder)
        return tally(options.cases, options.first, options.seconds)


if __name__ == "__main__":
    sys.exit(main())
