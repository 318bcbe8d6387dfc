"""Springs, dampers, anti-roll bars and stops, as a force along each wheel's travel.

Springs, bars and dampers are the textbook linear elements, and the springs and dampers act through
the motion ratio. The progressive stops, and the fade of a damper that tops out, are our own.
"""

from vdsim_ros.physics.chassis.wheel_path import WheelPath
from vdsim_ros.physics.jit.lanes import Lanes, any_lane, inline, maximum, partner, where
from vdsim_ros.physics.params import SuspensionParams

SOFT_START = 0.1  # the share of the free travel over which a stop builds up to its stiffness


@inline
def _stop(stiffness: Lanes, depth: Lanes, free_travel: Lanes) -> Lanes:
    """Return a stop's force, which is quadratic in its depth at first and then linear."""
    return stiffness * depth * depth / (depth + SOFT_START * free_travel)


@inline
def suspension_force(
    suspension: SuspensionParams, path: WheelPath, travel: Lanes, rate: Lanes
) -> Lanes:
    """Return the force in N at each wheel; a positive one pushes the wheel away from the body.

    `travel` and its `rate` are positive in compression. A spring that has come loose pulls nothing.
    """
    force: Lanes = maximum(suspension.preload + suspension.spring_rate * path.spring, 0.0)
    force = force * path.motion_ratio + suspension.anti_roll_rate * (travel - partner(travel))
    rebound = suspension.damping_rebound
    bump, droop = travel - suspension.compression_max, -travel - suspension.extension_max
    if any_lane((bump > 0.0) | (droop > 0.0)):
        bump, droop = maximum(bump, 0.0), maximum(droop, 0.0)
        force = force + _stop(suspension.stop_stiffness, bump, suspension.compression_max)
        force = force - _stop(suspension.stop_stiffness, droop, suspension.extension_max)
        topped_out = droop / (SOFT_START * suspension.extension_max)
        rebound = rebound * maximum(1.0 - topped_out, 0.0)
    damping: Lanes = where(rate > 0.0, suspension.damping_compression, rebound)
    return force + damping * rate * path.motion_ratio * path.motion_ratio
