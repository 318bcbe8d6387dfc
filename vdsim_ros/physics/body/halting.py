"""Stopping a vehicle for good, where going on would be no model of anything."""

from vdsim_ros.physics.jit.lanes import broadcast, inline
from vdsim_ros.physics.state import HIT_STEP, Motion, VehicleState


@inline
def halt(state: VehicleState, reason: int) -> None:
    """The step that is under way is the last. `reason` is a bit of `VehicleState.notices`."""
    if not state.halted:
        state.halted = reason
        state.notices |= reason
        if reason == HIT_STEP:
            note_strike(state)


@inline
def note_strike(state: VehicleState) -> None:
    """Record that the ground has met the body or blocked a wheel, which is a collision."""
    state.struck, state.outputs.leg.struck = 1, 1.0


@inline
def stand_still(now: Motion) -> None:
    now.vx = now.vy = now.vz = now.roll_rate = now.pitch_rate = now.yaw_rate = 0.0
    now.spin = now.travel_rate = broadcast(0.0)
