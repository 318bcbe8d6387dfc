"""What stays constant while a vehicle drives. `sim/vehicle/packing/` fills these records.

Units are SI. Positions are in `base_link`: on the ground under the rear axle's centre.
"""

from typing import Any, NamedTuple

from vdsim_ros.physics.jit.lanes import Lanes
from vdsim_ros.physics.jit.records import Floats, Record, Table
from vdsim_ros.physics.tir_coefficients import FITTED, SCALING


class Timing(Record):
    rate: float  # ticks per second
    controls_per_tick: int  # how often the driver and the gearbox decide
    steps_per_control: int
    control_period: float
    step: float
    may_extrapolate: int  # the step is short enough for one evaluation of the forces
    settling_step: float  # as long as the suspension allows, whatever the scene asks for


class ChassisParams(Record):
    wheel_x: Lanes
    wheel_y: Lanes
    hub_z: Lanes  # at rest
    force_y: Lanes  # where the tires act: `wheel_y`, or 0 on a single track
    weight_share: Lanes
    static_load: Lanes  # at rest on level ground
    pitch_transfer: Lanes  # wheel load per newton of forward tire force
    roll_transfer: Lanes  # wheel load per newton of leftward tire force
    warp: Lanes  # the pattern of loads that has no net force or moment
    downforce: Lanes  # per (m/s)²
    drag: float  # per (m/s)²
    mass: float
    inertia_yaw: float
    wheelbase: float
    cg_x: float
    cg_z: float
    height: float


class SteeringParams(Record):
    steered: Lanes  # 1 or 0
    ackermann_offset: Lanes  # the sideways position that each wheel steers for, over the wheelbase
    toe_cos: Lanes
    toe_sin: Lanes
    camber: Lanes  # right-handed about x
    camber_cos: Lanes
    camber_sin: Lanes
    max_angle: float


class CurveParams(Record):
    """One direction of a tire's steady curve."""

    friction: Lanes  # peak force per load: D
    stiffness_per_load: Lanes  # B·C·D; 0 for a linear tire
    stiffness: Lanes  # of a linear tire; otherwise 0
    C: Lanes
    inverse_C: Lanes
    E: Lanes


MagicCoefficients: Any = type(
    "MagicCoefficients", (Record,), {"__annotations__": dict.fromkeys(SCALING + FITTED, Lanes)}
)


class MagicParams(Record):
    """A tire from a .tir file."""

    of: MagicCoefficients
    nominal_load: Lanes  # FNOMIN · LFZO
    inverse_nominal_load: Lanes
    radius: Lanes  # the file's own
    pressure_change: Lanes  # as a share of the nominal pressure
    most_load: Lanes  # its curves are not followed beyond these
    most_camber: Lanes
    side: Lanes  # -1 where it is mirrored
    modern: Lanes  # 1 for MF 6.1
    ellipse: Lanes  # 1 without combined-slip coefficients


class EffectParams(Record):
    """The extended effects. Each does nothing while its numbers are zero."""

    turn_lever: Lanes  # side slip speed per rate of twist
    twist_stiffness: Lanes
    parking_arm: Lanes  # the greatest twisting torque per peak side force
    twist_decay: Lanes  # per metre rolled
    pressure: Lanes
    ambient: Lanes
    optimum: Lanes
    inverse_window: Lanes
    grip_loss: Lanes
    tread_warming: Lanes  # kelvin per joule
    carcass_warming: Lanes
    conductance: Lanes  # between tread and carcass
    cooling: Lanes  # from tread to air
    cooling_speed: Lanes
    radius_B: Lanes  # per newton
    radius_D: Lanes  # m
    radius_F: Lanes  # m per newton
    growth: Lanes  # m per (rad/s)²
    shown: int  # a bit for each of `EffectSignals`
    first_signal: int  # where they follow the other signals


class TireParams(Record):
    any_magic: int  # these four spare the step what no tire of the vehicle has
    any_own_curve: int
    any_belt: int
    any_effect: int
    longitudinal: CurveParams
    lateral: CurveParams
    linear: Lanes  # 1 or 0
    inverse_nominal_load: Lanes
    load_sensitivity: Lanes
    camber_slip: Lanes  # the slip angle that makes the same force as a radian of camber
    pneumatic_trail: Lanes
    radius: Lanes
    spin_inertia: Lanes
    vertical_stiffness: Lanes
    vertical_damping: Lanes
    rolling_resistance: Lanes
    rolling_resistance_speed: Lanes
    lugre: Lanes  # 1 or 0
    legacy: Lanes  # 1 or 0; a tire with neither is unified
    external: Lanes  # 1 where something outside the kernel sets the forces
    sigma0_x: Lanes  # with a belt, both springs in series
    sigma0_y: Lanes
    damping_time_x: Lanes  # sigma1 / sigma0
    damping_time_y: Lanes
    sigma2: Lanes
    belted: Lanes  # 1 or 0
    belt_rate_x: Lanes  # 1 / relaxation length; 0 with LuGre or without a belt
    belt_rate_y: Lanes
    magic: Lanes  # 1 or 0
    effects: EffectParams
    formula: MagicParams


class SuspensionParams(Record):
    unsprung_mass: Lanes
    path_y: Lanes  # the hub's motion to the left per travel
    preload: Lanes
    spring_rate: Lanes
    anti_roll_rate: Lanes
    damping_compression: Lanes
    damping_rebound: Lanes
    compression_max: Lanes
    extension_max: Lanes
    stop_stiffness: Lanes


class LinkageParams(Record):
    """Each wheel's motion as polynomials in its travel and the steering, both scaled to ±1."""

    terms: Table  # by falling power of travel, then of steering: five quantities of four wheels
    spring_terms: Table  # by falling power of travel
    steer_terms: int
    per_steer: float
    middle: Lanes  # of the travel
    per_travel: Lanes
    steer_per_fx: Lanes  # compliance
    steer_per_fy: Lanes
    steer_per_mz: Lanes
    camber_per_fy: Lanes


class SprungParams(Record):
    """The body without its wheels, about `base_link`: mass times CG, and the inertia tensor."""

    moment_x: float
    moment_z: float
    xx: float
    yy: float
    zz: float
    xz: float


class ShellParams(Record):
    x: Lanes  # of the body's corners
    y: Lanes
    hub_face: Lanes  # along the axle
    stiffness: float  # of each point
    damping: float
    bears: int  # the vehicle may lie on it; otherwise touching the ground halts it


class RingParams(Record):
    """Each wheel's shape against sharp ground: an ellipsoid that is round in the wheel's plane."""

    radius: Lanes
    half_width: Lanes
    sharp_bend: Lanes  # 1/m; on ground that bends less, the tangent plane stands for the ring
    sag: Lanes  # how far a wheel without suspension gives way under its own load


class HullParams(Record):
    """The boxes of the body that ground must not enter."""

    tail: float  # x
    nose: float
    half_width: float
    bumper: float  # the underside's height ahead of the front wheels and behind the rear ones
    reach: float  # from `base_link` to the farthest point of body or wheel
    sharp_bend: float  # 1/m; ground that bends less can reach neither box and needs no ring


class DrivetrainParams(Record):
    torque_share: Lanes  # sums to 1
    lock_preload: Lanes  # the most torque that the differential passes to the slower wheel
    lock_share: Lanes  # and more, per torque on the wheel
    brake_torque: Lanes  # at full pedal
    torque_curve: Table  # rows: engine speed where a segment starts, its width, its slope
    ratios: Table  # crank to wheel, per forward gear
    reverse_ratio: float
    idle_speed: float
    idle_torque: float
    rev_limit: float
    max_power: float
    engine_braking: float
    engine_inertia: float
    efficiency: float
    shift_time: float
    independent: int  # a motor per driven wheel


class ActuatorParams(Record):
    """Four channels, advanced every half step."""

    delay: Lanes  # in half steps
    decay: Lanes  # what the lag leaves of an error
    ramp_lag: Lanes  # what it leaves of a change in its input
    max_change: Lanes


SCRIPTED, TOPICS = 0, 1
PEDALS, SPEED_TABLE, SPEED_AUTO, SPEED_COMMAND, ACCELERATION_COMMAND = range(5)


class DriverParams(Record):
    source: int  # SCRIPTED or TOPICS
    speed_mode: int  # PEDALS, SPEED_TABLE or SPEED_AUTO
    follows_track: int
    reckons: int  # someone reads its odometer
    # Rows of time, value and slope.
    steer: Table
    throttle: Table
    brake: Table
    gear: Table
    speed: Table
    mu: Table
    speed_profile: Table  # squared speed at each of the track's points
    grip_share: float
    lane_offset: float
    speed_gain: float  # 1/s
    learning_rate: float  # 1/s, of the force that the driver's model leaves unexplained
    pedal_lag: float
    steer_lag: float
    understeer: float  # rad per m/s²
    rear_compliance: float  # the rear axle's slip angle per m/s²
    yaw_feedback: float  # countersteer per unwanted yaw rate, as a share of the kinematic angle


class VehicleParams(Record):
    chassis: ChassisParams
    steering: SteeringParams
    tire: TireParams
    suspension: SuspensionParams
    linkage: LinkageParams
    sprung: SprungParams
    shell: ShellParams
    drivetrain: DrivetrainParams
    controls: ActuatorParams  # steer, throttle, brake, unused
    motors: ActuatorParams  # a torque per wheel
    driver: DriverParams
    timing: Timing
    ring: RingParams
    hull: HullParams


class RampParams(Record):
    start: float
    length: float
    height: float
    lip: float
    linear: int
    bend: float  # 1/m, the greatest on its rise


class CurvedParams(Record):
    radius: float
    straight: float
    width: float
    bank: float  # rise per metre outward


class LoopParams(Record):
    start: float
    radius: float
    width: float
    offset: float
    rail_guide: int


class MeshParams(Record):
    center_x: float  # the stored corners are relative to this, which keeps float32 exact enough
    center_y: float
    half_x: float  # of its extent
    half_y: float
    start: int  # of its index among the cells
    nodes: int
    turns_start: int


class RoughnessParams(Record):
    """A square of heights that repeats."""

    cells: int  # along a side; 0 for smooth ground
    start: int
    resolution: float


class ReliefParams(Record):
    """Square tiles that bound a heightmap or a mesh; each level's are twice as wide as the last."""

    bend: float  # 1/m, the greatest of the whole terrain
    first_x: float  # the corner of the first tile
    first_y: float
    per_metre: float  # tiles of the first level
    margin: float  # how far beyond a tile the ground depends on what is in it
    start: int
    levels: Table  # rows: the first tile's number, the tiles in a row, the rows


PLANE, GRID, RAMP, CURVED, LOOP, MESH = range(6)


class TerrainParams(Record):
    """Large data is in the `cells` array, where the `start`s find it."""

    kind: int
    level: int  # z = 0 everywhere
    abyss: float  # a vehicle below this has fallen off
    mu: float
    grade: float
    bank: float
    ramp: RampParams
    curved: CurvedParams
    loop: LoopParams
    mesh: MeshParams
    skirt: MeshParams  # the triangles by which a mesh's border continues; it may have no nodes
    relief: ReliefParams
    roughness: RoughnessParams
    columns: int  # of the height grid
    rows: int
    first_x: float  # the centre of the cell with the least x and y
    first_y: float
    resolution: float
    friction_start: int  # where the friction grid begins among the cells; 0 if there is none
    patches: Table  # rows: mu, least x and y, greatest x and y, first edge, edge count
    edges: Table  # rows: x and y of the start, y of the end, dx/dy


class TrackParams(Record):
    points: Table  # rows: x, y, heading, curvature, width to the left and to the right
    spacing: float
    length: float
    closed: int


class Surroundings(NamedTuple):
    """What a vehicle reads but shares with others."""

    terrain: TerrainParams
    cells: Floats
    track: TrackParams
