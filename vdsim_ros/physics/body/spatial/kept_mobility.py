"""The inverse mass matrix that the spatial body keeps from step to step, since it changes little.

It is inverted anew once a wheel has moved a little, and is meanwhile right to about 1e-4. Even that
error does not reach the motion, because the kept matrix only gives the change from the last
accelerations. That is a step of iterative refinement, which `inertia.accelerations` takes.
"""

from vdsim_ros.physics.body.spatial.inertia import BodyAcceleration, Mobility
from vdsim_ros.physics.chassis.wheel_path import has_linkage
from vdsim_ros.physics.jit.lanes import all_lanes, inline
from vdsim_ros.physics.jit.records import Doubles, load, rows, store
from vdsim_ros.physics.numerics.vectors import Matrix
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import STEER, VehicleState

_KEPT_TRAVEL, _KEPT_STEER, _LAST = 27, 31, 32  # where these follow the three matrices
MOBILITY_SIZE = 38
"""The doubles of a `Mobility`, the wheels' pose that it is for, and the last accelerations."""
_LEAST_CHANGE = 0.001  # of a wheel's radius, for its travel; and rad, for the steering


@inline
def _store_matrix(values: Doubles, first: int, matrix: Matrix) -> None:
    values[first], values[first + 1], values[first + 2] = matrix[0]
    values[first + 3], values[first + 4], values[first + 5] = matrix[1]
    values[first + 6], values[first + 7], values[first + 8] = matrix[2]


@inline
def _load_matrix(values: Doubles, first: int) -> Matrix:
    return (
        (values[first], values[first + 1], values[first + 2]),
        (values[first + 3], values[first + 4], values[first + 5]),
        (values[first + 6], values[first + 7], values[first + 8]),
    )


@inline
def keep_mobility(state: VehicleState, mobility: Mobility) -> None:
    """Store a mobility in the state, so that the next steps can reuse it."""
    values = rows(state.mobility)
    _store_matrix(values, 0, mobility.linear)
    _store_matrix(values, 9, mobility.coupling)
    _store_matrix(values, 18, mobility.angular)
    store(values, _KEPT_TRAVEL, state.now.travel)
    values[_KEPT_STEER] = state.controls.value[STEER]


@inline
def kept_mobility_holds(vehicle: VehicleParams, state: VehicleState) -> bool:
    """Tell whether the wheels are still where they were when the mobility was stored."""
    values = rows(state.mobility)
    moved = abs(state.now.travel - load(values, _KEPT_TRAVEL))
    steered = abs(state.controls.value[STEER] - values[_KEPT_STEER])
    has_steered = has_linkage(vehicle) and steered > _LEAST_CHANGE  # else that moves no hub
    return all_lanes(moved < _LEAST_CHANGE * vehicle.tire.radius) and not has_steered


@inline
def kept_mobility(state: VehicleState) -> Mobility:
    """Return the mobility that was last stored in the state."""
    values = rows(state.mobility)
    return Mobility(_load_matrix(values, 0), _load_matrix(values, 9), _load_matrix(values, 18))


@inline
def keep_acceleration(state: VehicleState, acceleration: BodyAcceleration) -> None:
    """Store the body's accelerations, from which the next evaluation goes on."""
    values = rows(state.mobility)
    values[_LAST], values[_LAST + 1], values[_LAST + 2] = acceleration.linear
    values[_LAST + 3], values[_LAST + 4], values[_LAST + 5] = acceleration.angular


@inline
def last_acceleration(state: VehicleState) -> BodyAcceleration:
    """Return the accelerations that were last stored in the state."""
    values = rows(state.mobility)
    return BodyAcceleration(
        (values[_LAST], values[_LAST + 1], values[_LAST + 2]),
        (values[_LAST + 3], values[_LAST + 4], values[_LAST + 5]),
    )
