"""The rates of a vehicle's states at any state and input, as the kernel itself gives them.

A copy of the vehicle takes one very short step from the given state, again and again. Whatever the
integrator remembers between steps, such as its prediction of load transfer, thus settles to the
values that belong to that state, and this module need not know what it is. The method is our own.
"""

import copy
from collections.abc import Sequence

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.chassis.steering_gear import geared_angle
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.physics.params import PEDALS, TOPICS, VehicleParams
from vdsim_ros.physics.state import BRAKE, STEER, THROTTLE, Motion, VehicleState
from vdsim_ros.sim.environment.track import NO_TRACK
from vdsim_ros.sim.linear.coordinates import CHANNELS, StateCoordinates
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.packing.vehicle import pack_constants
from vdsim_ros.sim.vehicle.signals import SIGNALS

_NO_LOG = np.zeros((0, 0))
_STEPS_PER_ROUND, _MOST_ROUNDS = 16, 200
_SLOW_TRAVEL = 0.01  # m/s; a slower damper counts as being between compression and rebound


def dampers_at_kink(car: Car) -> Doubles:
    """Flag the dampers that are almost at rest, and whose rate depends on their direction."""
    springs = car.params.suspension
    unequal = springs.damping_compression != springs.damping_rebound
    flags: Doubles = 1.0 * (unequal & (abs(car.state.now.travel_rate) < _SLOW_TRAVEL))
    return flags


def _open_loop_constants(car: Car, step: float) -> VehicleParams:
    """Return a vehicle's constants for ticks of one step, without what a linear model leaves out.

    That is its driver, its assists, gear shifts, dead times, the steering's rate limit and
    backlash, and the warming of its tires.
    """
    environment = copy.copy(car.environment)
    environment.clock = environment.clock.model_copy(update={"rate": 1 / step, "step": step})
    params = pack_constants(car.spec, environment, None)
    params.driver.source, params.driver.speed_mode = TOPICS, PEDALS
    params.driver.follows_track = params.driver.uses_odometer = params.assists.enabled = 0
    params.controls.delay, params.controls.max_change = np.zeros(4), np.full(4, np.inf)
    params.tire.effects.tread_warming = params.tire.effects.carcass_warming = np.zeros(4)
    if car.state.gearbox.gear > 0:
        params.drivetrain.ratios.count = 1
        rows(params.drivetrain.ratios)[0] = car.state.gearbox.ratio
    gear = params.steering.gear
    if gear.half_backlash:
        without_play = geared_angle(params.steering, car.state.controls.value[STEER])
        gear.offset += car.state.steering.unloaded - without_play
        gear.half_backlash = 0.0
    springs, at_kink = params.suspension, dampers_at_kink(car) > 0
    mean = (springs.damping_compression + springs.damping_rebound) / 2
    springs.damping_compression[at_kink] = springs.damping_rebound[at_kink] = mean[at_kink]
    return params


def _open_loop_memory(car: Car) -> Doubles:
    """Return a copy of a vehicle's state in which steering and pedals are commanded directly."""
    state = VehicleState(car.memory.copy())
    command = state.command
    command.mode, command.expires, command.steer_rate = PEDALS, 0, 0.0
    command.selector = float(np.sign(state.gearbox.gear))
    command.by_torque = command.by_wheel_brakes = state.hydraulics.working = 0
    state.driver.has_new_speed = state.driver.has_new_lane = state.periods = 0
    state.assists.throttle_cut = state.assists.least_throttle = 0.0
    return state.array


class RateProbe:
    """A copy of a vehicle that reports the rates of its states over a step of `step` seconds."""

    def __init__(
        self,
        car: Car,
        coordinates: StateCoordinates,
        inputs: Sequence[str],
        signals: Sequence[str],
        step: float,
    ) -> None:
        self._car, self._coordinates, self._step = car, coordinates, step
        self._params, self._memory = _open_loop_constants(car, step), _open_loop_memory(car)
        self._lanes = [CHANNELS[name] for name in inputs]
        first = car.state.outputs.base
        self._signals = np.array([first + SIGNALS.index(name) for name in signals], dtype=int)
        motion = car.state.now.base + np.arange(Motion.SIZE)
        unloaded = car.state.steering.base + car.state.steering.FIELDS["unloaded"][1]
        controls = car.state.controls.base + car.state.controls.FIELDS["value"][1]
        held = [controls + lane for name, lane in CHANNELS.items() if name not in inputs]
        self._pinned = np.union1d([*motion, *held], coordinates.indices)
        if "steer_actuator" in coordinates.names:
            self._pinned = np.append(self._pinned, unloaded)

    def evaluate(self, x: Doubles, u: Doubles) -> Doubles:
        """Return the states' rates, followed by the signals, at the state `x` and the input `u`."""
        before = VehicleState(self._memory.copy())
        controls = before.controls.value.copy()  # a control that is no input stays where it is
        controls[self._lanes] = u
        command = before.command
        command.steer = command.steer_goal = controls[STEER]
        command.throttle, command.brake = controls[THROTTLE], controls[BRAKE]
        self._coordinates.write(before, x)
        before.steering.unloaded = geared_angle(self._params.steering, before.controls.value[STEER])
        after = self._settled_step(before)
        rates = self._coordinates.rates(before, after, self._step)
        return np.concatenate([rates, after.array[self._signals]])

    def _settled_step(self, before: VehicleState) -> VehicleState:
        """Repeat a step until its result no longer changes, and return that result."""
        car, pinned, memory = self._car, self._pinned, before.array.copy()
        start, body, terrain = memory[pinned], car.body, car.terrain
        arrays = self._params.array, memory, terrain.params, terrain.cells, NO_TRACK
        watched = np.concatenate([pinned, self._signals])
        tolerance = 8 * np.spacing(np.maximum(abs(memory[watched]), 1.0))
        tolerance[len(pinned) :] *= 1e6
        for _ in range(_MOST_ROUNDS):
            last = memory[watched]
            for _ in range(_STEPS_PER_ROUND):
                memory[pinned] = start
                body(*arrays, _NO_LOG, _NO_LOG, 1, 1)
            if VehicleState(memory).halted:
                break
            if np.all(abs(memory[watched] - last) <= tolerance):
                return VehicleState(memory)
        raise InputError(f"{car.name} cannot be linearized: its forces do not settle in this state")
