"""The records of what changes while a vehicle drives. `VehicleState` is the main one.

A copy of a `VehicleState`'s array is a full snapshot. The records of its outputs are in
`output_records.py`, and those of the assists and other optional systems in `chassis_records.py`.

Units are SI, and the comment on an x holds for its y and z too. A `Lanes` field has a value for
each wheel, in the order fl, fr, rl, rr, unless its comment says otherwise. A flag is 1 or 0.
"""

from vdsim_ros.physics.chassis_records import (
    AssistState,
    ElectricState,
    FaultState,
    HydraulicState,
    SkidState,
    SteeringGearState,
)
from vdsim_ros.physics.jit.lanes import Lanes, inline
from vdsim_ros.physics.jit.records import Record, Table, doubles, load, store
from vdsim_ros.physics.output_records import Outputs
from vdsim_ros.physics.transition import Transition

STEER, THROTTLE, BRAKE = 0, 1, 2  # lanes of the `controls` actuator

# The bits of `VehicleState.notices`.
TOO_STEEP = 1  # the slope is too steep for a body without suspension
NO_GROUND = 2  # such a body has two or more wheels over a hole
TIPPED = 4  # an L3 or L4 vehicle has tipped over, or its body has touched the ground
HIT_STEP = 8  # a step in the ground has reached the hubs or the body
FELL = 16  # the vehicle has fallen off the terrain
CRASHED = 32  # a collision has stopped it; this appears only in `VehicleState.halted`
TIMED_OUT = 64  # a command has expired
SHARP_GROUND = 128  # a body without suspension is on ground that bends sharply


class Motion(Record):
    """The integrated variables.

    The pose is that of `base_link` in the map, and its velocities are in body axes.
    """

    spin: Lanes  # rad/s
    held_x: Lanes  # N, the force stored in each contact patch, along the wheel
    held_y: Lanes  # N, across the wheel
    belt_x: Lanes  # the slip ratio that a belt has taken up
    belt_y: Lanes  # the tangent of the slip angle that it has taken up
    x: float  # m
    y: float
    yaw: float  # rad, not wrapped
    vx: float  # m/s
    vy: float
    yaw_rate: float  # rad/s
    # Only the spatial body has the rest.
    z: float  # m
    qx: float  # the attitude, as a unit quaternion
    qy: float
    qz: float
    qw: float
    vz: float  # m/s
    roll_rate: float  # rad/s
    pitch_rate: float
    travel: Lanes  # m, positive in compression
    travel_rate: Lanes  # m/s
    padding_0: float  # these two make the size a whole number of `Lanes`
    padding_1: float


_MOTION_SIZE = Motion.SIZE
assert _MOTION_SIZE % 4 == 0, "it is read and written four at a time, unchecked"


@inline
def copy_motion(source: Motion, target: Motion) -> None:
    for index in range(0, _MOTION_SIZE, 4):
        store(doubles(target, 0), index, load(doubles(source, 0), index))


class Command(Record):
    """What the scripted driver or the commands from outside ask for, before the actuators."""

    wheel_torques: Lanes  # N·m
    # A script writes the three controls one by one. Were they neighbours, the compiler would read
    # them as one, and the processor would stall at that in every half step.
    steer: float  # rad, positive to the left
    direction: float  # -1 for reverse, 0 for neutral, 1 for forward
    throttle: float  # 0 to 1
    by_torque: int  # flag: `wheel_torques` replaces the throttle
    brake: float  # 0 to 1
    received: int  # flag: something has been commanded from outside
    mode: int  # PEDALS, SPEED_COMMAND or ACCELERATION_COMMAND
    expires: int  # the tick from which the vehicle brakes instead; 0 for never
    selector: float  # the direction that was asked for; a commanded speed overrules it
    parked: int  # flag: the selector is in park, so an acceleration command brakes
    manual: int  # flag: the control mode is manual, so Autoware's commands do not act
    disengaged: int  # flag: Autoware is not engaged, with the same effect
    turn_indicators: int  # 1 for left, -1 for right, 0 for off
    hazard_lights: int  # flag
    steer_goal: float  # rad, the commanded angle, which `steer` approaches at `steer_rate`
    speed: float  # m/s, negative in reverse
    acceleration: float  # m/s², the drive's, in the selector's direction; with a speed, a limit
    steer_rate: float  # rad/s, a limit; 0 for none
    jerk: float  # m/s³, a limit while a speed is commanded; 0 for none
    yaw_rate: float  # rad/s, which goes with the speed of a skid-steer vehicle
    by_wheel_brakes: int  # flag: `wheel_brakes` has been commanded
    wheel_brakes: Lanes  # N·m


class ActuatorState(Record):
    """The state of four actuator channels. Each lane is a channel, in the unit of its command."""

    value: Lanes  # the output
    change: Lanes  # the output's change over the last half step
    delayed: Lanes  # the command after the dead time, which is the input to the lag
    history: Table  # a ring buffer of past commands; its length is 0 or a power of two


class GearboxState(Record):
    """The gear and the clutch, and what the shift logic remembers."""

    gear: int  # -1 for reverse, 0 for neutral, or 1 to n
    ratio: float  # crank speed per wheel speed, signed; 0 in neutral
    engaged: float  # the clutch, from 0 (open, for a shift) to 1 (closed)
    shifted_at: float  # s, the vehicle's time at the last shift
    demand: float  # the throttle's recent peak
    cautious: int  # not 0: the next gear has proved too weak since the throttle was last lifted


class Trend(Record):
    """A filtered value that is predicted half a step ahead."""

    value: float  # the prediction
    change: float  # the estimated change per half step


class LastEvaluation(Record):
    """The results of the last force evaluation that the next one and the controllers need."""

    hub_speed: Lanes  # m/s, along the wheel
    peak_x: Lanes  # N, the tire's peak force along the wheel
    friction_scale: Lanes  # grip per load, relative to that at the nominal load
    fx: Lanes  # N, the tire's force in its contact frame
    fy: Lanes  # N
    mz: Lanes  # N·m, the aligning moment
    side_usage: Lanes  # the side force divided by its peak, signed
    ground: Lanes  # m, the height under each wheel, which picks the storey of a mesh
    sunk: Lanes  # m, each tire's deflection along the body's z
    force_x: Trend  # N, of all tires together in body axes, for the load transfer
    force_y: Trend
    gravity_x: float  # m/s², gravity along the body's x
    grade_pull: float  # m/s², gravity along the road, against which a sprung body pitches
    obstruction: float  # N, forward; what sharp ground adds to the force of the grade
    body_on_ground: int  # flag: the body touches the ground
    body_low: int  # flag: the body is so near the ground that its corners are tested


class LoadSensitivityState(Record):
    """The load at which each tire's `friction_scale` was last computed in full, and the result."""

    per_ratio: Lanes  # the nominal load over that load
    scale: Lanes


class TireState(Record):
    """The state of the tires' extended effects. It changes slowly, and advances once per step."""

    held_mz: Lanes  # N·m, the twisting torque stored in the contact patch
    tread: Lanes  # °C
    carcass: Lanes  # °C
    grip: Lanes  # the factor on friction that the tread's temperature gives


class SurfaceTracking(Record):
    """Which part of a surface that folds over itself the vehicle is on."""

    up_x: float  # the unit normal of the mesh under the vehicle, in the map
    up_y: float
    up_z: float
    loop_angle: float  # rad, how far round a loop it is: 0 at the entry and 2π at the exit


class BodyContactState(Record):
    """The contact of four points of the body with the ground. Each lane is a point."""

    depth: Lanes  # m below the surface
    x: Lanes  # N, the stored friction force, in the map's axes
    y: Lanes
    z: Lanes


class RingState(Record):
    """Where a wheel's rigid ring rests on sharp ground. Vectors are x, y and z in the map."""

    center: Lanes  # m, as if the terrain had no roughness
    shift: Lanes  # m, from the hub; the ground pushes the hub along it with the tire's stiffness
    moment: Lanes  # m², the moment of that push about the hub, divided by the stiffness
    # The points of the ground that the ring rests on, in m. Each lane is a point.
    x: Lanes
    y: Lanes
    z: Lanes
    points: int  # how many of them there are, up to 3
    in_use: int  # flag: the wheel meets the ground as a ring
    stand_off: float  # m, of the centre above the height that a wheel without suspension reports


class Rings(Record, spare=4 * RingState.SIZE):
    """The `RingState` of each wheel in turn."""


class NearbyGround(Record):
    """What the last search for sharp ground around the vehicle found."""

    near: int  # flag: sharp ground lies within the vehicle's reach in this control period
    holes: int  # flag: a hole lies within that reach
    straddling: float  # m left to drive until no sharp ground can lie between the axles


class DriverState(Record):
    """The driver's place in the script, and the speed controller's memory."""

    steer_row: int  # these seven are the present rows of the script's tables
    yaw_rate_row: int
    throttle_row: int
    brake_row: int
    gear_row: int
    speed_row: int
    mu_row: int
    mu: float  # the factor on the road's friction: the script's, times `mu_scale`
    mu_scale: float  # the world's part of `mu`
    last_speed: float  # m/s, in the last control period
    last_wanted: float  # m/s², the acceleration asked for then, for the jerk limit
    unexplained_force: float  # N, backward; the estimate of what the controller's model misses
    holding: int  # flag: the vehicle has stopped, and the brake holds it
    has_new_speed: int  # flag: an event has set `speed`, which replaces the script's
    speed: Transition  # m/s
    has_new_lane: int  # flag: an event has set the next two fields
    lane: int  # the lane to follow, counted to the left from the track's
    offset: Transition  # m to the left of that lane's centre
    # A scenario's vehicle takes commands too. They clear the two flags above, unless withheld.
    steering_withheld: int  # flag
    speed_withheld: int  # flag
    taken_over: int  # flag: a command has cleared one


class JerkState(Record):
    """The memory of the filter in `body/jerk.py`."""

    periods: int  # the control periods that it has seen, up to 2
    vx: float  # m/s, of the centre of gravity
    filtered: float  # m/s²
    value: float  # m/s³


class SafetyState(Record):
    """What `traffic/safety.py` remembers of a vehicle from one leg to the next."""

    begun: int  # flag: `least` has values
    has_hit: int  # flag: the next field has a value
    impact_speed: float  # m/s
    least: Lanes  # the least gap, time to collision and clearance so far


class GymState(Record):
    """The step of the F1TENTH gym's car that is under way.

    `body/gym_model.py` names the lanes of a pose and of a motion.
    """

    pose: Lanes  # at the step's start
    motion: Lanes
    next_pose: Lanes  # at the step's end
    next_motion: Lanes
    mu: Lanes  # the road's friction factor
    shown: Lanes  # the x, y and yaw that were last written to `VehicleState.now`
    began: float  # s, the vehicle's time at the step's start
    steering_rate: float  # rad/s, held during the step
    acceleration: float  # m/s², held during the step


class TrackState(Record):
    """Where `base_link` is relative to the track's line."""

    station: float  # m along the line, not wrapped
    first_station: float  # m, the station at which the vehicle started
    offset: float  # m to the left of the line
    heading_error: float  # rad, the yaw less the line's heading


class VehicleState(Record):
    """Everything about one vehicle that changes."""

    now: Motion  # at present
    start: Motion  # at the beginning of the step
    change: Motion  # the change over the last step
    spin_angle: Lanes  # rad, not wrapped
    controls: ActuatorState  # its lanes are STEER, THROTTLE and BRAKE
    motors: ActuatorState  # its lanes are the wheels' motor torques
    load_sensitivity: LoadSensitivityState
    last_evaluation: LastEvaluation
    tires: TireState
    surface_tracking: SurfaceTracking
    nearby_ground: NearbyGround
    roof: BodyContactState  # the roof's corners
    waist: BodyContactState  # the body's corners at half height
    hubs: BodyContactState  # the hubs' outer faces
    command: Command
    gearbox: GearboxState
    driver: DriverState
    track: TrackState
    extrapolating: int  # flag: the next midpoint is extrapolated from `change`
    half_steps: int  # the vehicle's own time, in half steps
    ticks: int  # the ticks that it has driven
    periods: int  # the control periods of the present tick that are done
    epoch: int  # the world's ticks less `ticks`, which does not count while it is inactive
    placed: int  # flag: it has been spawned in equilibrium
    keeps_controls: int  # flag: spawning leaves the actuators and the gear as they are
    starts_turning: int  # flag: the start gives `vy` and `yaw_rate`, which spawning keeps
    notices: int  # a bit for each notable event so far, as listed at the top of this file
    halted: int  # the notice that stopped the vehicle for good, or 0
    struck: int  # flag: the ground has met the body or blocked a wheel in this tick
    outputs: Outputs
    rings: Rings
    gym: GymState
    ground_impact: float  # m/s, its speed as the ground first met the body or blocked a wheel
    jerk: JerkState
    safety: SafetyState
    steering: SteeringGearState
    wheel_brakes: ActuatorState  # its lanes are the commanded brake torques
    hydraulics: HydraulicState
    electric: ElectricState
    skid: SkidState
    assists: AssistState
    faults: FaultState
    mobility: Table  # what `body/spatial/kept_mobility.py` keeps
    touched: Table  # 1 for each cone that the vehicle has hit, and last their number
