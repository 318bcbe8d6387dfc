"""Try the first stretch of a bag in a whole world, because events may act on its vehicles."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from vdsim_ros.analysis.bags.late_start import agrees
from vdsim_ros.analysis.bags.lead_in import LeadIn
from vdsim_ros.analysis.bags.odometry import Sample
from vdsim_ros.analysis.bags.recording import Tick
from vdsim_ros.errors import InputError
from vdsim_ros.sim.driving_logs import without_driving_warnings
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.world import World


def _deciding_sample(lead_in: LeadIn) -> Sample:
    """Return the sample by which each of a vehicle's command topics has begun."""
    begun = max(lead_in.first_heard.values(), default=0)
    return lead_in.sample_from(begun) or lead_in.samples[-1]


def explained_by_events(
    environment: Environment, lead_ins: Mapping[str, LeadIn], ticks: Iterable[Tick]
) -> set[str]:
    """Name the vehicles that agree with their odometry, after an event has fired on the way.

    Such a vehicle starts as the scene says. A trial of it alone could not show that, since it would
    take the effect of an event for a command that the bag has missed.
    """
    waiting = {name: _deciding_sample(each) for name, each in lead_ins.items() if each.samples}
    explained: set[str] = set()
    # The replay itself reports collisions, and an event that cannot be taken.
    with without_driving_warnings(), suppress(InputError):
        world = World(environment)
        for tick in ticks:
            while waiting and world.ticks < tick.number and not world.over:
                _compare(world, waiting, explained)
                world.tick()
            _compare(world, waiting, explained)
            if not waiting or world.over:
                break
            for action in tick.late:
                world.apply(action)
    return explained


def _compare(world: World, waiting: dict[str, Sample], explained: set[str]) -> None:
    """Take the samples of this tick out of `waiting`, and note the vehicles that meet theirs."""
    for name in [name for name, sample in waiting.items() if sample.tick == world.ticks]:
        errors = waiting.pop(name).errors(world.car(name))
        if agrees(errors) and any(world.scenario.storyboard.fired.values()):
            explained.add(name)
