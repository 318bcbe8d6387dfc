"""The first stretches of a bag, which show whether it lacks a vehicle's first commands."""

from dataclasses import dataclass, field

from vdsim_ros.analysis.bags.odometry import Sample
from vdsim_ros.sim.actions import Action

DISCOVERY = 1.0
"""The seconds that a recorder may take to discover one more topic of a node that it knows."""
LATEST_TOPIC = 10.0
"""The seconds after the first command within which the start of another topic is checked too."""
FIT_SECONDS = 2.0
"""The seconds of odometry to which the values that the bag lacks are fitted."""
_MOST_SAMPLES_PER_SECOND = 20


@dataclass
class LeadIn:
    """One vehicle's odometry and commands, just after the first of each."""

    rate: float
    """The scene's ticks per second."""
    samples: list[Sample] = field(default_factory=list)
    commands: list[tuple[int, Action]] = field(default_factory=list)
    """The commands, each with the tick at which it acts."""
    first_heard: dict[str, int] = field(default_factory=dict)
    """The tick of the first command of each kind."""

    def _is_near_a_beginning(self, tick: int) -> bool:
        beginnings = [each[0][0] for each in (self.samples, self.commands) if each]
        return not beginnings or tick <= max(beginnings) + (LATEST_TOPIC + FIT_SECONDS) * self.rate

    def add_command(self, tick: int, action: Action) -> None:
        """Note when a command's kind first came, and keep the command if it is early enough."""
        if not (self.commands and self.samples) or self._is_near_a_beginning(tick):
            self.commands.append((tick, action))
        self.first_heard.setdefault(action.kind, tick)

    def wants(self, tick: int) -> bool:
        """Tell whether a sample at this tick is new, and early enough to be kept."""
        return not self.samples or (
            tick > self.samples[-1].tick and self._is_near_a_beginning(tick)
        )

    def add_sample(self, sample: Sample | None) -> None:
        if sample:
            self.samples.append(sample)

    def sample_from(self, tick: int) -> Sample | None:
        """Return the first sample at or after a tick, if there is one."""
        return next((each for each in self.samples if each.tick >= tick), None)

    def following(self, first: Sample, end: float) -> list[Sample]:
        """Return samples for a fit: after `first`, before the tick `end`, and thinned."""
        end = min(end, first.tick + FIT_SECONDS * self.rate + 1)
        chosen = [first]
        for each in self.samples:
            if chosen[-1].tick + self.rate / _MOST_SAMPLES_PER_SECOND <= each.tick < end:
                chosen.append(each)
        return chosen[1:]

    def in_force(self, tick: int) -> list[Action]:
        """Return the latest command of each kind that has acted by this tick, oldest first."""
        latest: dict[str, Action] = {}
        for action in (action for acts_at, action in self.commands if acts_at <= tick):
            latest.pop(action.kind, None)
            latest[action.kind] = action
        return list(latest.values())
