"""The loggers that report what happens to vehicles while they drive.

Programs filter these by name, so the names are fixed and do not follow the modules' paths.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

VEHICLE_LOG = logging.getLogger("vdsim_ros.sim.car")
COLLISION_LOG = logging.getLogger("vdsim_ros.sim.collisions")
EVENT_LOG = logging.getLogger("vdsim_ros.sim.scenario.scenario")
DRIVING_LOGGERS = (VEHICLE_LOG, COLLISION_LOG, EVENT_LOG)


@contextmanager
def without_driving_warnings() -> Iterator[None]:
    """Drop all that these loggers are given within the block."""

    def never(record: logging.LogRecord) -> bool:
        return False

    for logger in DRIVING_LOGGERS:
        logger.addFilter(never)
    try:
        yield
    finally:
        for logger in DRIVING_LOGGERS:
            logger.removeFilter(never)
