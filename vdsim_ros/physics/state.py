"""What changes while a vehicle drives. Copying a `VehicleState`'s array is a full snapshot."""

from vdsim_ros.physics.jit.lanes import Lanes, inline
from vdsim_ros.physics.jit.records import Record, Table, doubles, load, store

STEER, THROTTLE, BRAKE = 0, 1, 2  # lanes of the `controls` actuator
# Bits of `VehicleState.notices`.
TOO_STEEP, NO_GROUND, TIPPED, HIT_STEP, FELL, CRASHED, TIMED_OUT = 1, 2, 4, 8, 16, 32, 64
SHARP_GROUND = 128


class Motion(Record):
    """The integrated variables. Pose and twist are those of `base_link`."""

    spin: Lanes
    held_x: Lanes  # the force stored in each contact patch
    held_y: Lanes
    belt_x: Lanes  # the slips that a belt has taken up
    belt_y: Lanes
    x: float
    y: float
    yaw: float
    vx: float
    vy: float
    yaw_rate: float
    # Only the spatial body has the rest.
    z: float
    qx: float
    qy: float
    qz: float
    qw: float
    vz: float
    roll_rate: float
    pitch_rate: float
    travel: Lanes
    travel_rate: Lanes
    padding_0: float  # to a whole number of `Lanes`
    padding_1: float


_MOTION_SIZE = Motion.SIZE
assert _MOTION_SIZE % 4 == 0, "it is read and written four at a time, unchecked"


@inline
def copy_motion(source: Motion, target: Motion) -> None:
    for at in range(0, _MOTION_SIZE, 4):
        store(doubles(target, 0), at, load(doubles(source, 0), at))


class Command(Record):
    """What the driver or the topics ask for, before the actuators."""

    wheel_torques: Lanes
    steer: float
    throttle: float
    brake: float
    direction: float  # -1, 0 or 1
    by_torque: int  # `wheel_torques` replaces the throttle
    received: int  # something has been commanded from outside
    mode: int  # PEDALS, SPEED_COMMAND or ACCELERATION_COMMAND
    expires: int  # the tick from which it brakes instead; 0 for never
    selector: float  # the direction that was asked for; a commanded speed overrules it
    parked: int
    manual: int  # Autoware has handed over, and its commands do not act
    disengaged: int  # the same, by its `engage` topic
    turn_indicators: int  # 1 for left, -1 for right
    hazard_lights: int
    steer_goal: float
    speed: float
    acceleration: float  # the drive's, in the selector's direction; with a speed, a limit
    steer_rate: float  # limits; 0 for none
    jerk: float


class ActuatorState(Record):
    value: Lanes
    change: Lanes  # over the last half step
    delayed: Lanes  # the input to the lag
    history: Table  # a ring of past commands; its length is 0 or a power of two


class GearboxState(Record):
    gear: int  # -1, 0, 1..n
    ratio: float  # crank to wheel, signed; 0 in neutral
    engaged: float  # the clutch: falls to 0 for a shift
    shifted_at: float
    demand: float  # the throttle's recent peak
    cautious: int  # not 0: the next gear has proved too weak since the throttle was last lifted


class Trend(Record):
    """A value followed closely enough to predict it half a step ahead."""

    value: float
    change: float


class LastEvaluation(Record):
    """What the last evaluation of the forces left for the next one and for the driver."""

    hub_speed: Lanes
    peak_x: Lanes
    friction_scale: Lanes
    fx: Lanes
    fy: Lanes
    mz: Lanes
    side_usage: Lanes  # side force over its peak
    ground: Lanes  # the height under each wheel, which picks the storey of a mesh
    sunk: Lanes  # each tire's deflection along the body's z
    force_x: Trend  # of all tires together
    force_y: Trend
    gravity_x: float
    grade_pull: float  # the same along the road, against which a sprung body pitches
    obstruction: float  # N, forward; what sharp ground adds to the force of the grade
    knocked: int  # the body is on the ground
    body_low: int  # or so near to it that its corners are tried


class TireState(Record):
    """Of the extended effects. They are slow, and move once per step."""

    held_mz: Lanes
    tread: Lanes  # temperatures
    carcass: Lanes
    grip: Lanes  # their factor on friction


class SurfaceTracking(Record):
    """Which part of a surface that folds over itself the vehicle is on."""

    up_x: float  # the normal of the mesh under it
    up_y: float
    up_z: float
    loop_angle: float


class Touch(Record):
    """Four points of the body against the ground: their depth and their stored friction."""

    depth: Lanes
    x: Lanes
    y: Lanes
    z: Lanes


class RingState(Record):
    """Where a wheel's rigid ring rests on sharp ground. Vectors are x, y and z in the map."""

    center: Lanes  # as if the terrain had no roughness
    shift: Lanes  # from the hub; the ground pushes the hub along it, with the tire's stiffness
    moment: Lanes  # of that push about the hub, per stiffness
    # The points of the ground that it rests on.
    x: Lanes
    y: Lanes
    z: Lanes
    points: int
    in_use: int
    stand_off: float  # of the centre above the height that a wheel without suspension reports


class Rings(Record, spare=4 * RingState.SIZE):
    """The `RingState` of each wheel in turn."""


class NearbyGround(Record):
    """What the vehicle knows of sharp ground around it."""

    near: int  # some lies within its reach in this control period
    holes: int  # so does a hole
    straddling: float  # m that it has yet to drive until none can lie between its axles


class DriverState(Record):
    steer_row: int
    throttle_row: int
    brake_row: int
    gear_row: int
    speed_row: int
    mu_row: int
    mu: float
    mu_scale: float  # the world's part of `mu`
    last_speed: float
    last_wanted: float  # acceleration
    unexplained_force: float
    holding: int


class GymState(Record):
    """The step of the F1TENTH gym's car that is under way; `gym_model.py` names the lanes."""

    pose: Lanes
    motion: Lanes
    next_pose: Lanes
    next_motion: Lanes
    mu: Lanes
    shown: Lanes  # the x, y and yaw that it last gave to `now`
    began: float  # s
    steering_rate: float
    acceleration: float


class TrackState(Record):
    station: float  # along the line, not wrapped
    first_station: float
    offset: float  # left positive
    heading_error: float


class Signals(Record):
    """The signals of the whole vehicle; `docs/signals.md` gives their meaning."""

    t: float
    x: float
    y: float
    z: float
    roll: float
    pitch: float
    yaw: float
    vx: float
    vy: float
    vz: float
    roll_rate: float
    pitch_rate: float
    yaw_rate: float
    speed: float
    cg_x: float
    cg_y: float
    cg_z: float
    cg_vx: float
    cg_vy: float
    cg_vz: float
    cg_ax: float
    cg_ay: float
    cg_az: float
    sideslip: float
    steer: float
    throttle: float
    brake: float
    gear: float
    engine_speed: float
    collision: float
    cones_hit: float


class WheelSignals(Record):
    """Each field is four signals: `fz` is `fz_fl` to `fz_rr`."""

    fx: Lanes
    fy: Lanes
    fz: Lanes
    mz: Lanes
    kappa: Lanes
    alpha: Lanes
    camber: Lanes
    omega: Lanes
    steer: Lanes
    travel: Lanes
    mu: Lanes
    contact: Lanes


class TrackSignals(Record):
    path_error: float
    heading_error: float
    progress: float
    lap: float
    off_track: float


class EffectSignals(Record):
    """Room for the extended effects' signals. Those that are on follow the others directly."""

    turn_slip: Lanes
    twist_torque: Lanes
    pressure: Lanes
    tread_temperature: Lanes
    carcass_temperature: Lanes
    rolling_radius: Lanes


class Rotations(Record):
    """A quaternion per wheel."""

    x: Lanes
    y: Lanes
    z: Lanes
    w: Lanes


class FramePositions(Record):
    x: Lanes
    y: Lanes
    z: Lanes


class Frames(Record):
    """What TF and sensors need besides. The wheels' poses are relative to `base_link`."""

    orientation: Lanes  # of `base_link` in the map: x, y, z, w
    angular_acceleration: Lanes  # x, y, z, unused
    spin_angle: Lanes
    travel_rate: Lanes
    hub: FramePositions
    point: FramePositions  # of contact
    contact: Rotations
    knuckle: Rotations
    wheel: Rotations


class Odometer(Record):
    """The rear axle's pose and twist, by the driven wheels' spin and the steering."""

    x: float
    y: float
    yaw: float
    speed: float
    yaw_rate: float
    rolled: Lanes  # the spin angles that are counted already
    exact: Lanes  # the x, y and yaw that it would show if no wheel slipped
    last: Lanes  # the true x, y and yaw that are counted already
    drift: float  # the farthest that it has been from `exact`
    yaw_drift: float


class LegPose(Record):
    """A pose of `base_link`, as much of it as collisions are judged by."""

    x: float
    y: float
    z: float
    yaw: float


class Leg(Record):
    """A vehicle's motion over a tick, or over a part of one."""

    start: LegPose
    end: LegPose
    t: float  # at its end
    struck: float  # 1 if the ground has met the body or blocked a wheel, otherwise 0
    halted: float  # `VehicleState.halted`
    halted_at: float  # s


class Outputs(Record):
    """Everything that can be observed, all of one instant. A log takes the signals."""

    body: Signals
    wheels: WheelSignals
    track: TrackSignals
    effects: EffectSignals
    frames: Frames
    odometer: Odometer
    leg: Leg


class VehicleState(Record):
    now: Motion
    start: Motion  # at the beginning of the step
    change: Motion  # over the last step
    spin_angle: Lanes
    controls: ActuatorState
    motors: ActuatorState
    last_evaluation: LastEvaluation
    tires: TireState
    surface_tracking: SurfaceTracking
    nearby_ground: NearbyGround
    roof: Touch
    waist: Touch
    hubs: Touch
    command: Command
    gearbox: GearboxState
    driver: DriverState
    track: TrackState
    extrapolating: int  # the next midpoint follows from `change`
    half_steps: int
    ticks: int
    periods: int  # the control periods of the present tick that are done
    epoch: int  # the world's ticks less its own, which stand still while it is not active
    placed: int
    notices: int
    halted: int  # the notice that stopped it for good, or 0
    struck: int  # the ground has met the body or blocked a wheel in this tick
    outputs: Outputs
    rings: Rings
    gym: GymState
    mobility: Table  # the inverse of the mass matrix at the last midpoint
    touched: Table  # 1 for each cone that it has hit, then their number
