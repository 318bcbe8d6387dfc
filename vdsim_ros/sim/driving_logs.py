"""The loggers that report what happens to vehicles while they drive.

Programs filter these by name, so the names are fixed and do not follow the modules' paths.
"""

import logging

VEHICLE_LOG = logging.getLogger("vdsim_ros.sim.car")
COLLISION_LOG = logging.getLogger("vdsim_ros.sim.collisions")
DRIVING_LOGGERS = (VEHICLE_LOG, COLLISION_LOG)
