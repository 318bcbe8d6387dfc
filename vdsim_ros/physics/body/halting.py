"""Halting a vehicle for good, in a situation that its dynamics level cannot model."""

from vdsim_ros.physics.jit.lanes import broadcast, inline, sqrt
from vdsim_ros.physics.state import HIT_STEP, Motion, VehicleState


@inline
def halt(state: VehicleState, reason: int) -> None:
    """Make the step that is under way the vehicle's last. Only the first reason is kept.

    `reason` is a bit of `VehicleState.notices`.
    """
    if not state.halted:
        state.halted = reason
        state.notices |= reason
        if reason == HIT_STEP:
            record_ground_collision(state)


@inline
def record_ground_collision(state: VehicleState) -> None:
    """Record that the ground has met the body or blocked a wheel, which is a collision."""
    state.struck, state.outputs.leg.struck = 1, 1.0
    if state.ground_impact == 0.0:
        state.ground_impact = sqrt(state.now.vx**2 + state.now.vy**2 + state.now.vz**2)


@inline
def stand_still(now: Motion) -> None:
    """Set every velocity of the body and the wheels to zero."""
    now.vx = now.vy = now.vz = now.roll_rate = now.pitch_rate = now.yaw_rate = 0.0
    now.spin = now.travel_rate = broadcast(0.0)
