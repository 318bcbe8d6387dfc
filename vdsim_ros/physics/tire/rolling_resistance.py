"""The torque with which a rolling tire resists its spin."""

from vdsim_ros.physics.jit.lanes import Lanes, Real, inline
from vdsim_ros.physics.params import VehicleParams


@inline
def rolling_torque(vehicle: VehicleParams, load: Lanes, hub_speed: Real) -> Lanes:
    tire = vehicle.tire
    share: Lanes = tire.rolling_resistance + tire.rolling_resistance_speed * abs(hub_speed)
    return share * load * tire.radius
