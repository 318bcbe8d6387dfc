"""The base of all actions, which are the only way in which a run is changed from outside."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from vdsim_ros.errors import InputError

if TYPE_CHECKING:
    from vdsim_ros.sim.world import World


class Action(NamedTuple):
    """An action as plain data, which is how it goes into bags and to other processes as JSON.

    Code makes actions with the subclasses, and `typed` turns plain data into one of those.
    """

    kind: str
    vehicle: str = ""
    values: Any = None

    def apply_to(self, world: World) -> str | None:
        """Change the world. Return what was wrong with a command's values; other faults raise."""
        raise InputError(f"unknown action {self.kind!r}")

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle by the three fields, since each subclass has a constructor of its own."""
        return type(self)._make, (tuple(self),)
