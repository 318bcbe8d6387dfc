"""The names of the dynamics levels, from the simplest to the most detailed."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from vdsim_ros.errors import unknown

LEVEL_NAMES = ("K", "L1", "L2", "L3", "L4", "L5")
SPATIAL = LEVEL_NAMES[3:]


def level_named(value: Any) -> str:
    """Return a level's standard name. Any case is accepted, and so are Ld0 to Ld5."""
    name = str(value).upper().replace("LD", "L").replace("L0", "K")
    if name not in LEVEL_NAMES:
        raise ValueError(unknown("level", value, LEVEL_NAMES))
    return name


Level = Annotated[str, BeforeValidator(level_named)]
