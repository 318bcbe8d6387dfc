"""An automatic gearbox that does not hunt."""

from vdsim_ros.physics.chassis.drivetrain import engine_torque, road_load, shaft_speed
from vdsim_ros.physics.jit.lanes import clip, greatest, inline, maximum, pack, routine
from vdsim_ros.physics.jit.records import rows
from vdsim_ros.physics.params import DrivetrainParams, VehicleParams
from vdsim_ros.physics.state import BRAKE, THROTTLE, VehicleState

_LUGGING, _CRUISING = 0.08, 0.2  # shares of the rev range above idle
_KICKDOWN_PEDAL = 0.85
_KICKDOWN_MARGIN = 1.25  # the lower gear must still be the stronger at this times the speed
_CRUISE_LOAD = 0.6  # the most throttle that the next gear may need for the same force
_WHEELSPIN = 1.15
_DWELL = 1.0  # s between shifts, except to save the engine
_DEMAND_DECAY = 0.25  # 1/s
_CLUTCH_TIME = 0.06  # s
_CORNERING = 0.4  # of the side grip
_LUGGED, _KICKED = 1, 2  # why the last shift was down


@routine
def choose_gear(vehicle: VehicleParams, state: VehicleState, time: float) -> None:
    drivetrain, box = vehicle.drivetrain, state.gearbox
    throttle = state.controls.value[THROTTLE]
    decay = _DEMAND_DECAY * vehicle.timing.control_period
    # Through a bend, and on the brakes before it, the last demand for power still stands.
    busy = (
        state.controls.value[BRAKE] > 0.01
        or greatest(abs(state.last_evaluation.side_usage)) > _CORNERING
    )
    box.demand = maximum(throttle, box.demand - (0.0 if busy else decay))
    if throttle < 0.01:
        box.cautious = 0

    if state.command.direction <= 0.0:
        box.gear, box.shifted_at = int(state.command.direction), -1e9
    elif drivetrain.ratios.count == 1:
        box.gear, box.shifted_at = 1, -1e9
    elif box.gear <= 0 or time - box.shifted_at > drivetrain.shift_time:
        gear = max(box.gear, 1)
        for _ in range(drivetrain.ratios.count):
            shift = _shift(vehicle, state, gear, time - box.shifted_at > _DWELL)
            gear += shift
            if shift == 0:
                break
        if gear != box.gear and box.gear > 0:
            box.shifted_at = time
        box.gear = gear

    # The clutch takes a moment each way; a step in torque would make the tires ring.
    since, travel = time - box.shifted_at, vehicle.timing.control_period / _CLUTCH_TIME
    shifting = since < drivetrain.shift_time - 1e-9
    box.engaged = clip(box.engaged + (-travel if shifting else travel), 0.0, 1.0)
    if since > drivetrain.shift_time + _CLUTCH_TIME:
        box.engaged = 1.0
    if box.gear <= 0:
        box.ratio = box.gear * drivetrain.reverse_ratio
    elif not shifting or box.engaged == 0.0:
        box.ratio = _ratio(drivetrain, box.gear)


@inline
def _ratio(drivetrain: DrivetrainParams, gear: int) -> float:
    ratio: float = rows(drivetrain.ratios)[min(max(gear, 1), drivetrain.ratios.count) - 1]
    return ratio


@inline
def _shift(vehicle: VehicleParams, state: VehicleState, gear: int, settled: bool) -> int:
    """+1, -1 or 0."""
    drivetrain, box, pedals = vehicle.drivetrain, state.gearbox, state.controls.value
    shaft = shaft_speed(drivetrain, state.now.spin)
    rolling = shaft_speed(drivetrain, state.now.vx / vehicle.tire.radius)
    fastest = maximum(shaft, rolling)  # locked wheels are no reason to shift down
    low, ratio = _ratio(drivetrain, gear - 1), _ratio(drivetrain, gear)
    high = _ratio(drivetrain, gear + 1)
    ratios = pack(ratio, high, low, ratio)
    speeds = fastest * ratios * pack(1.0, 1.0, _KICKDOWN_MARGIN, _KICKDOWN_MARGIN)
    pull = engine_torque(drivetrain, speeds) * ratios
    idle, span = drivetrain.idle_speed, drivetrain.rev_limit - drivetrain.idle_speed

    if gear < drivetrain.ratios.count and shaft < _WHEELSPIN * rolling:
        if pull[1] > 1.001 * pull[0] or speeds[0] >= drivetrain.rev_limit:
            box.cautious = 0
            return 1
        relaxed = settled and pedals[BRAKE] < 0.01 and speeds[1] > idle + _CRUISING * span
        if relaxed and box.demand * pull[0] < _CRUISE_LOAD * pull[1]:
            per_radius = shaft_speed(drivetrain, 1.0 / vehicle.tire.radius)
            force = pedals[THROTTLE] * pull[1] * drivetrain.efficiency * per_radius
            easy = box.demand * pull[0] < 0.5 * _CRUISE_LOAD * pull[1] and box.cautious == _KICKED
            if not box.cautious or easy or force > road_load(vehicle, state, 1.0):
                box.cautious = 0
                return 1
    if gear > 1 and pull[2] > 1.02 * pull[3]:
        if speeds[0] < idle + _LUGGING * span:
            box.cautious = _LUGGED
            return -1
        if pedals[THROTTLE] > _KICKDOWN_PEDAL:
            box.cautious = _KICKED
            return -1
    return 0
