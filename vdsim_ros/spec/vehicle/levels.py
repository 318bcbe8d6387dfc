"""The names of the dynamics levels, from the simplest to the most detailed."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from vdsim_ros.errors import unknown

LADDER = ("K", "L1", "L2", "L3", "L4", "L5")
SPATIAL = LADDER[3:]


def level_named(value: Any) -> str:
    """Return a level's standard name. Any case is accepted, and so are Ld0 to Ld5."""
    name = str(value).upper().replace("LD", "L").replace("L0", "K")
    if name not in LADDER:
        raise ValueError(unknown("level", value, LADDER))
    return name


Level = Annotated[str, BeforeValidator(level_named)]
