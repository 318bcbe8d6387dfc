"""The integrator, which moves any body on by one step of the explicit midpoint rule.

The rule finds the motion at the middle of the step, evaluates the forces there, and applies them
over the whole step. The midpoint only has to be of first order, so a rolling vehicle extrapolates
it from the last step's change; that shortcut is our own. Near rest, and while the body touches the
ground, stiffer modes act and the midpoint takes an evaluation of its own.
"""

from collections.abc import Callable
from typing import Protocol

from vdsim_ros.physics.jit.lanes import any_lane, inline
from vdsim_ros.physics.jit.records import doubles, load, store
from vdsim_ros.physics.params import Surroundings, VehicleParams
from vdsim_ros.physics.state import Motion, VehicleState, copy_motion

MOTION_SIZE = Motion.SIZE  # compiled code can read a global number, but not a class's attribute
_MIDPOINT, _END = 1, 2  # where the two stages end, in half steps


class Body(Protocol):
    """The functions that a body's module provides. numba resolves these calls when it compiles."""

    def advance_stage(
        self, vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
    ) -> None:
        """Evaluate the forces at `state.now`, and set it to `state.start` moved on by `span` s."""

    def after_extrapolation(self, vehicle: VehicleParams, state: VehicleState) -> None:
        """Update the body's own states after `state.now` was extrapolated by half a step."""

    def constrain(self, vehicle: VehicleParams, state: VehicleState) -> None:
        """Set the variables that follow from the integrated ones and from the controls."""

    def finish_period(self, state: VehicleState) -> None:
        """Set the variables that the driver and the outputs need, but that no step needs."""

    def check_ground_clearance(
        self, vehicle: VehicleParams, state: VehicleState, around: Surroundings
    ) -> None:
        """Note a collision, and halt if need be, where sharp ground has entered the body."""

    def place(self, vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
        """Put a new vehicle in equilibrium on the ground."""

    def observe(self, vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
        """Fill the outputs, and change nothing else."""


@inline
def integrate_step(
    body: Body,
    update_controls: Callable[[VehicleParams, VehicleState], None],
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
) -> None:
    """Move `state.now` on by one step. `update_controls` moves the inputs on by half a step."""
    copy_motion(state.now, state.start)
    for stage in range(_MIDPOINT, _END + 1):  # a loop, so that the body is compiled in only once
        if stage == _MIDPOINT and state.extrapolating:
            _extrapolate_midpoint(state)
            body.after_extrapolation(vehicle, state)
        else:
            body.advance_stage(vehicle, state, around, 0.5 * stage * vehicle.timing.step)
        update_controls(vehicle, state)
        body.constrain(vehicle, state)
    _store_change(state)
    _integrate_spin_angles(vehicle, state)
    _choose_next_midpoint(vehicle, state)


@inline
def _extrapolate_midpoint(state: VehicleState) -> None:
    now, change = doubles(state.now, 0), doubles(state.change, 0)
    for index in range(0, MOTION_SIZE, 4):
        store(now, index, load(now, index) + 0.5 * load(change, index))


@inline
def _store_change(state: VehicleState) -> None:
    start, now, change = doubles(state.start, 0), doubles(state.now, 0), doubles(state.change, 0)
    for index in range(0, MOTION_SIZE, 4):
        store(change, index, load(now, index) - load(start, index))


@inline
def _integrate_spin_angles(vehicle: VehicleParams, state: VehicleState) -> None:
    turn = 0.5 * vehicle.timing.step * (state.start.spin + state.now.spin)
    state.spin_angle = state.spin_angle + turn


@inline
def _choose_next_midpoint(vehicle: VehicleParams, state: VehicleState) -> None:
    """Decide whether the next step may extrapolate its midpoint."""
    last = state.last_evaluation
    is_slow = any_lane(abs(last.hub_speed) < vehicle.timing.rolling_speed)
    stiff = last.body_on_ground != 0 or is_slow
    state.extrapolating = 0 if stiff else vehicle.timing.may_extrapolate
