"""The torque with which a rolling tire resists its spin."""

from vdsim_ros.physics.jit.lanes import Lanes, Real, inline
from vdsim_ros.physics.params import VehicleParams


@inline
def rolling_torque(vehicle: VehicleParams, load: Lanes, hub_speed: Real) -> Lanes:
    """Return the size of each wheel's rolling resistance torque, in N·m.

    This is the textbook coefficient of rolling resistance, here growing linearly with speed.
    """
    tire = vehicle.tire
    coefficient: Lanes = tire.rolling_resistance + tire.rolling_resistance_speed * abs(hub_speed)
    return coefficient * load * tire.radius
