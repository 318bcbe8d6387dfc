"""The shift logic and the clutch of an automatic gearbox.

This model is our own. It shifts up when the next gear pulls harder, or early under light load. It
shifts down near idle and on kickdown. So that it does not hunt, it then returns early to the higher
gear only if that gear can carry the load.
"""

from vdsim_ros.physics.chassis.drivetrain import engine_torque, road_load, shaft_speed
from vdsim_ros.physics.jit.lanes import clip, greatest, inline, maximum, pack, routine
from vdsim_ros.physics.jit.records import rows
from vdsim_ros.physics.params import DrivetrainParams, VehicleParams
from vdsim_ros.physics.state import BRAKE, THROTTLE, VehicleState

_LUGGING = 0.08  # below this share of the rev range above idle, it shifts down
_CRUISING = 0.2  # an early upshift must leave the engine above this share
_KICKDOWN_PEDAL = 0.85  # above this throttle, it shifts down if that gives more force
_KICKDOWN_MARGIN = 1.25  # the lower gear must still be the stronger at this times the speed
_CRUISE_LOAD = 0.6  # the most throttle that the next gear may need for the same force
_UPSHIFT_GAIN, _DOWNSHIFT_GAIN = 1.001, 1.02  # the factors by which another gear must be stronger
_WHEELSPIN = 1.15  # wheels that turn this many times as fast as they roll prevent an upshift
_DWELL = 1.0  # s, the least time from any shift to an early upshift
_DEMAND_DECAY = 0.25  # 1/s, at which the throttle's remembered peak falls
_CLUTCH_TIME = 0.06  # s, to open or to close
_CORNERING = 0.4  # a tire that uses more than this share of its side grip is cornering
_RELEASED = 0.01  # a pedal below this counts as released
_LONG_AGO = -1e9  # s, a time of the last shift that holds nothing up
_LUGGED, _KICKED = 1, 2  # the values of `GearboxState.cautious`: why the last shift was down


@routine
def choose_gear(vehicle: VehicleParams, state: VehicleState, time: float) -> None:
    """Set the gear, the clutch and the ratio for a control period. `time` is the vehicle's own."""
    drivetrain, gearbox = vehicle.drivetrain, state.gearbox
    throttle = state.controls.value[THROTTLE]
    decay = _DEMAND_DECAY * vehicle.timing.control_period
    # Through a bend, and on the brakes before it, the last demand for power still stands.
    keeps_demand = (
        state.controls.value[BRAKE] > _RELEASED
        or greatest(abs(state.last_evaluation.side_usage)) > _CORNERING
    )
    gearbox.demand = maximum(throttle, gearbox.demand - (0.0 if keeps_demand else decay))
    if throttle < _RELEASED:
        gearbox.cautious = 0

    if state.command.direction <= 0.0:
        gearbox.gear, gearbox.shifted_at = int(state.command.direction), _LONG_AGO
    elif drivetrain.ratios.count == 1:
        gearbox.gear, gearbox.shifted_at = 1, _LONG_AGO
    elif gearbox.gear <= 0 or time - gearbox.shifted_at > drivetrain.shift_time:
        gear = max(gearbox.gear, 1)
        for _ in range(drivetrain.ratios.count):
            shift = _shift(vehicle, state, gear, time - gearbox.shifted_at > _DWELL)
            gear += shift
            if shift == 0:
                break
        if gear != gearbox.gear and gearbox.gear > 0:
            gearbox.shifted_at = time
        gearbox.gear = gear

    # The clutch takes a moment each way; a step in torque would make the tires ring.
    since_shift = time - gearbox.shifted_at
    clutch_travel = vehicle.timing.control_period / _CLUTCH_TIME
    shifting = since_shift < drivetrain.shift_time - 1e-9
    clutch_change = -clutch_travel if shifting else clutch_travel
    gearbox.engaged = clip(gearbox.engaged + clutch_change, 0.0, 1.0)
    if since_shift > drivetrain.shift_time + _CLUTCH_TIME:
        gearbox.engaged = 1.0
    if gearbox.gear <= 0:
        gearbox.ratio = gearbox.gear * drivetrain.reverse_ratio
    elif not shifting or gearbox.engaged == 0.0:
        gearbox.ratio = _ratio(drivetrain, gearbox.gear)


@inline
def _ratio(drivetrain: DrivetrainParams, gear: int) -> float:
    """Return the ratio of a forward gear, or of the nearest one that exists."""
    ratio: float = rows(drivetrain.ratios)[min(max(gear, 1), drivetrain.ratios.count) - 1]
    return ratio


@inline
def _shift(vehicle: VehicleParams, state: VehicleState, gear: int, settled: bool) -> int:
    """Return 1 to shift up from `gear`, -1 to shift down, or 0 to stay.

    `settled` tells whether the last shift is long enough ago for an early upshift.
    """
    drivetrain, gearbox, pedals = vehicle.drivetrain, state.gearbox, state.controls.value
    shaft = shaft_speed(drivetrain, state.now.spin)
    rolling = shaft_speed(drivetrain, state.now.vx / vehicle.tire.radius)
    fastest = maximum(shaft, rolling)  # locked wheels are no reason to shift down
    low, ratio = _ratio(drivetrain, gear - 1), _ratio(drivetrain, gear)
    high = _ratio(drivetrain, gear + 1)
    # The lanes are this gear, the next one up, the next one down, and this gear again. The last two
    # are compared at a higher speed. `pull` is the torque at the wheels at full throttle.
    ratios = pack(ratio, high, low, ratio)
    speeds = fastest * ratios * pack(1.0, 1.0, _KICKDOWN_MARGIN, _KICKDOWN_MARGIN)
    pull = engine_torque(drivetrain, speeds) * ratios
    idle, rev_range = drivetrain.idle_speed, drivetrain.rev_limit - drivetrain.idle_speed

    if gear < drivetrain.ratios.count and shaft < _WHEELSPIN * rolling:
        if pull[1] > _UPSHIFT_GAIN * pull[0] or speeds[0] >= drivetrain.rev_limit:
            gearbox.cautious = 0
            return 1
        fast_enough = speeds[1] > idle + _CRUISING * rev_range
        cruising = settled and pedals[BRAKE] < _RELEASED and fast_enough
        if cruising and gearbox.demand * pull[0] < _CRUISE_LOAD * pull[1]:
            per_radius = shaft_speed(drivetrain, 1.0 / vehicle.tire.radius)
            force = pedals[THROTTLE] * pull[1] * drivetrain.efficiency * per_radius
            demand_is_low = gearbox.demand * pull[0] < 0.5 * _CRUISE_LOAD * pull[1]
            kickdown_over = demand_is_low and gearbox.cautious == _KICKED
            if not gearbox.cautious or kickdown_over or force > road_load(vehicle, state, 1.0):
                gearbox.cautious = 0
                return 1
    if gear > 1 and pull[2] > _DOWNSHIFT_GAIN * pull[3]:
        if speeds[0] < idle + _LUGGING * rev_range:
            gearbox.cautious = _LUGGED
            return -1
        if pedals[THROTTLE] > _KICKDOWN_PEDAL:
            gearbox.cautious = _KICKED
            return -1
    return 0
