"""Driving a vehicle whose tires are FMUs: one call into the kernel for each physics step."""

from collections.abc import Callable

import numpy as np

from vdsim_ros.errors import SimulationError
from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.physics.jit.records import Doubles, Floats
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import Leg, LegPose, VehicleState
from vdsim_ros.physics.tire.contact_force import LEGACY_BLEND_SPEED
from vdsim_ros.sim.vehicle.fmu_tire import FmuWheel, wiring_of
from vdsim_ros.sim.vehicle.per_wheel import SIDE
from vdsim_ros.spec.scene.keys import VehicleSpec

_NO_LOG = np.zeros((0, 0))


class FmuStepper:
    """Called like the entry point `body`, which it wraps. A spawn starts new instances.

    The vehicle's own record has the stand-in tires, and as many decisions in a tick as steps.
    """

    def __init__(self, body: Callable[..., int], spec: VehicleSpec, params: VehicleParams) -> None:
        self._body, self._name, self._timing = body, spec.name, params.timing
        tires = [spec.parts.tire_front] * 2 + [spec.parts.tire_rear] * 2
        self._wirings = {
            at: wiring_of(each) for at, each in enumerate(tires) if each.backend == "fmu"
        }
        self._wheels: dict[int, FmuWheel] = {}
        self._one_step = one = VehicleParams(params.array.copy())
        one.tire.any_effect = True
        one.tire.external = np.array([at in self._wirings for at in range(4)], float)

    def __call__(
        self,
        params: Doubles,
        memory: Doubles,
        terrain: Doubles,
        cells: Floats,
        track: Doubles,
        log: Doubles,
        trail: Doubles,
        legs: int,
        legs_per_tick: int,
    ) -> int:
        state, around = VehicleState(memory), (terrain, cells, track)
        if not state.placed:
            self._wheels = {}
            return self._body(params, memory, *around, log, trail, min(legs, 1), legs_per_tick)
        exchange, steps = self._exchanger(state), self._timing.controls_per_tick
        one_step = self._one_step.array, memory, *around, _NO_LOG, _NO_LOG, 1, steps
        leg, row = state.outputs.leg, 0
        values = memory[leg.base :][: Leg.SIZE]
        for done in range(legs):
            start, struck = memory[leg.end.base :][: LegPose.SIZE].copy(), 0.0
            for _ in range(steps // legs_per_tick):
                if not state.halted:
                    exchange()
                if not self._body(*one_step):  # the kernel takes each step for a leg
                    return done
                struck = max(struck, leg.struck)
            memory[leg.start.base :][: LegPose.SIZE], leg.struck = start, struck
            trail[done : done + 1] = values[: trail.shape[1]]
            if len(log) == legs or not state.periods:
                log[row : row + 1], row = memory[state.outputs.base :][: log.shape[1]], row + 1
        return legs

    def _exchanger(self, state: VehicleState) -> Callable[[], None]:
        """Gives the units the last step's signals, and the kernel their forces to hold."""
        out, vx, step = state.outputs.wheels, state.last_evaluation.hub_speed, self._timing.step
        alpha, vy = out.alpha, np.zeros(4)
        signals = out.fz, out.kappa, alpha, out.camber, vx, vy, out.omega, out.mu, SIDE
        fx, fy, mz = state.now.held_x, state.now.held_y, state.tires.held_mz

        def exchange() -> None:
            np.multiply(np.tan(alpha), np.maximum(np.abs(vx), LEGACY_BLEND_SPEED), out=vy)
            inputs = list(zip(*(each.tolist() for each in signals), strict=True))
            for at, wiring in self._wirings.items():
                try:
                    if at not in self._wheels:
                        self._wheels[at] = FmuWheel(wiring, inputs[at])
                    forces = self._wheels[at].forces(inputs[at], step)
                except SimulationError as error:
                    when = f"wheel {WHEELS[at]} at t = {state.outputs.body.t:g} s"
                    raise SimulationError(f"{self._name}: {when}: {error}") from None
                fx[at], fy[at], mz[at] = forces if inputs[at][0] > 0 else (0.0, 0.0, 0.0)

        return exchange
