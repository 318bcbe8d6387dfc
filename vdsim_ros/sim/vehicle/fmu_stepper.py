"""The stepping of a vehicle whose tires are FMUs, with a call into the kernel for each step."""

from collections.abc import Callable

import numpy as np

from vdsim_ros.errors import SimulationError
from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.physics.jit.records import Doubles, Floats
from vdsim_ros.physics.output_records import Leg, LegPose
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.physics.tire.contact_force import LEGACY_BLEND_SPEED
from vdsim_ros.sim.vehicle.fmu_tire import FmuWheel, fmu_variables_of
from vdsim_ros.sim.vehicle.per_wheel import SIDE
from vdsim_ros.spec.scene.keys import VehicleSpec

_NO_LOG = np.zeros((0, 0))


class FmuStepper:
    """A wrapper of a body's entry point that exchanges forces with the FMUs before each step.

    It is called like the entry point `body`. A spawn starts new instances of the FMUs. The
    vehicle's own record has the stand-in tires, and as many control periods in a tick as steps.
    """

    def __init__(self, body: Callable[..., int], spec: VehicleSpec, params: VehicleParams) -> None:
        self._body, self._name, self._timing = body, spec.name, params.timing
        tires = [spec.parts.tire_front] * 2 + [spec.parts.tire_rear] * 2
        self._wirings = {
            wheel: fmu_variables_of(tire)
            for wheel, tire in enumerate(tires)
            if tire.backend == "fmu"
        }
        self._wheels: dict[int, FmuWheel] = {}
        # In this copy of the record, the FMUs set the forces of their wheels.
        self._one_step = one_step = VehicleParams(params.array.copy())
        one_step.tire.any_effect = True
        one_step.tire.external = np.array([wheel in self._wirings for wheel in range(4)], float)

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
        """Drive some legs, and return the number of those that ended with finite values."""
        state, around = VehicleState(memory), (terrain, cells, track)
        if not state.placed:
            self._wheels = {}
            return self._body(params, memory, *around, log, trail, min(legs, 1), legs_per_tick)
        exchange, steps = self._exchanger(state), self._timing.controls_per_tick
        one_step = self._one_step.array, memory, *around, _NO_LOG, _NO_LOG, 1, steps
        leg, row = state.outputs.leg, 0
        leg_values = memory[leg.base :][: Leg.SIZE]
        for done in range(legs):
            start, struck = memory[leg.end.base :][: LegPose.SIZE].copy(), 0.0
            for _ in range(steps // legs_per_tick):
                if not state.halted:
                    exchange()
                if not self._body(*one_step):  # to the kernel, each step is a leg
                    return done
                struck = max(struck, leg.struck)
            # Join the steps into the one leg that the caller asked for.
            memory[leg.start.base :][: LegPose.SIZE] = start
            leg.struck = struck
            trail[done : done + 1] = leg_values[: trail.shape[1]]
            if len(log) == legs or not state.periods:
                log[row : row + 1] = memory[state.outputs.base :][: log.shape[1]]
                row += 1
        return legs

    def _exchanger(self, state: VehicleState) -> Callable[[], None]:
        """Return a function that gives the FMUs the last signals, and the kernel their forces."""
        out, vx, step = state.outputs.wheels, state.last_evaluation.hub_speed, self._timing.step
        alpha, vy = out.alpha, np.zeros(4)
        signals = out.fz, out.kappa, alpha, out.camber, vx, vy, out.omega, out.mu, SIDE
        fx, fy, mz = state.now.held_x, state.now.held_y, state.tires.held_mz

        def exchange() -> None:
            np.multiply(np.tan(alpha), np.maximum(np.abs(vx), LEGACY_BLEND_SPEED), out=vy)
            inputs = list(zip(*(signal.tolist() for signal in signals), strict=True))
            for wheel, wiring in self._wirings.items():
                try:
                    if wheel not in self._wheels:
                        self._wheels[wheel] = FmuWheel(wiring, inputs[wheel])
                    forces = self._wheels[wheel].forces(inputs[wheel], step)
                except SimulationError as error:
                    when = f"wheel {WHEELS[wheel]} at t = {state.outputs.body.t:g} s"
                    raise SimulationError(f"{self._name}: {when}: {error}") from None
                load = inputs[wheel][0]
                fx[wheel], fy[wheel], mz[wheel] = forces if load > 0 else (0.0, 0.0, 0.0)

        return exchange
