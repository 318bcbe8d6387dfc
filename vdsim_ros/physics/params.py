"""The records of what stays constant while a vehicle drives. `VehicleParams` is the main one.

`sim/vehicle/packing/` fills a vehicle's records, and `sim/environment/` those of the terrain and
the track, which come last here. The tires' records are in `tire_params.py`, and those of the
assists and other optional systems in `chassis_records.py`.

Units are SI. Positions on the vehicle are in `base_link`, whose origin is on the ground under the
rear axle's centre, with x forward, y left and z up. A `Lanes` field has a value for each wheel, in
the order fl, fr, rl, rr. A flag is 1 or 0.
"""

from typing import NamedTuple

from vdsim_ros.physics.chassis_records import (
    AssistParams,
    ElectricParams,
    HydraulicParams,
    SkidParams,
    SteeringGearParams,
)
from vdsim_ros.physics.jit.lanes import Lanes
from vdsim_ros.physics.jit.records import Floats, Record, Table
from vdsim_ros.physics.numerics.tiles import TileGrid
from vdsim_ros.physics.tire_params import TireParams


class Timing(Record):
    """How a tick is divided into control periods, and a control period into steps."""

    rate: float  # ticks per second
    controls_per_tick: int  # how often the controllers and the gearbox run in a tick
    steps_per_control: int
    control_period: float  # s
    step: float  # s
    may_extrapolate: int  # flag: the step is short enough for one evaluation of the forces
    rolling_speed: float  # m/s, below which the tires are too stiff for that all the same
    settling_step: float  # s, the step of a spawn's settling; the suspension alone limits it


class ChassisParams(Record):
    """The whole vehicle's mass, geometry, load transfer and aerodynamics."""

    wheel_x: Lanes  # m
    wheel_y: Lanes  # m
    hub_z: Lanes  # m, at rest
    force_y: Lanes  # m, where the tire forces act: `wheel_y`, or 0 on a single track
    weight_share: Lanes  # each wheel's share of the weight; the four sum to 1
    static_load: Lanes  # N, at rest on level ground
    pitch_transfer: Lanes  # wheel load per newton of forward tire force
    roll_transfer: Lanes  # wheel load per newton of leftward tire force
    warp: Lanes  # 1/m, the pattern of wheel loads that has no net force or moment
    downforce: Lanes  # N per (m/s)², on each wheel
    drag: float  # N per (m/s)²
    mass: float  # kg, with the wheels
    inertia_yaw: float  # kg·m², about the centre of gravity (CG)
    wheelbase: float  # m
    cg_x: float  # m
    cg_z: float  # m
    height: float  # m, of the roof


class SteeringParams(Record):
    """The steering geometry, and each wheel's static toe and camber."""

    steered: Lanes  # flag
    ackermann_offset: Lanes  # the y that each wheel is steered for, divided by the wheelbase
    toe_cos: Lanes  # of the toe angle, which is positive to the left on both sides
    toe_sin: Lanes
    camber: Lanes  # rad, right-handed about x
    camber_cos: Lanes
    camber_sin: Lanes
    max_angle: float  # rad, full lock
    gear: SteeringGearParams


class SuspensionParams(Record):
    """The springs, dampers, bars and stops of the spatial body. Rates are those at the wheel."""

    unsprung_mass: Lanes  # kg
    path_y: Lanes  # the hub's motion to the left per travel
    preload: Lanes  # N, the spring's force at zero travel
    spring_rate: Lanes  # N/m
    anti_roll_rate: Lanes  # N per m of difference between the travels of an axle's wheels
    damping_compression: Lanes  # N·s/m
    damping_rebound: Lanes  # N·s/m
    compression_max: Lanes  # m of travel until the bump stop
    extension_max: Lanes  # m of travel until the droop stop
    stop_stiffness: Lanes  # N/m, of either stop once it has built up


class LinkageParams(Record):
    """Each wheel's motion as polynomials in its travel and the steering, both scaled to ±1.

    `chassis/wheel_path.py` evaluates them. The tables are empty for a vehicle without hardpoints.
    """

    terms: Table  # by falling power of travel, then of steering: five quantities of four wheels
    spring_terms: Table  # the spring's compression, by falling power of travel
    steer_terms: int  # the number of powers of the steering
    per_steer: float  # 1/rad, scales the steering angle
    middle: Lanes  # m, the middle of the range of travel
    per_travel: Lanes  # 1/m, scales the travel from `middle`
    steer_per_fx: Lanes  # rad/N, compliance steer
    steer_per_fy: Lanes  # rad/N
    steer_per_mz: Lanes  # rad/(N·m)
    camber_per_fy: Lanes  # rad/N, compliance camber


class SprungParams(Record):
    """The inertia of the body without its wheels, about `base_link`. It is 0 below L3."""

    moment_x: float  # kg·m, the sprung mass times its CG's x
    moment_z: float  # kg·m
    xx: float  # kg·m²; these four are elements of the inertia tensor
    yy: float
    zz: float
    xz: float


class ShellParams(Record):
    """The points at which the spatial body touches the ground: its corners and its hubs."""

    x: Lanes  # m, of the body's four corners
    y: Lanes  # m
    hub_face: Lanes  # m along the axle, from the hub to the wheel's outer face
    stiffness: float  # N/m, of each point
    damping: float  # N·s/m, of each point
    supports_body: (
        int  # flag: the vehicle may lie on them (L5); otherwise touching the ground halts it
    )


class RingParams(Record):
    """Each wheel's shape against sharp ground: an ellipsoid that is round in the wheel's plane."""

    radius: Lanes  # m
    half_width: Lanes  # m
    sharp_bend: Lanes  # 1/m; on ground that bends less, the tangent plane replaces the ring
    sag: Lanes  # m, how far a wheel without suspension gives way under its own load


class HullParams(Record):
    """The boxes of the body that ground must not enter."""

    tail: float  # m, the x of the body's rear end
    nose: float  # m, the x of its front end
    half_width: float  # m
    bumper: float  # m, the underside's height ahead of the front wheels and behind the rear ones
    reach: float  # m, from `base_link` to the farthest point of body or wheel
    sharp_bend: float  # 1/m; ground that bends less can reach neither box and needs no ring


class DrivetrainParams(Record):
    """The engine or motors, the gearbox, the differentials and the brakes."""

    torque_share: Lanes  # each wheel's share of the drive torque; the four sum to 1
    lock_preload: Lanes  # N·m that the differential can pass to the slower wheel with no drive
    lock_share: Lanes  # what it can pass in addition, per drive torque on the wheel
    brake_torque: Lanes  # N·m, at full pedal
    torque_curve: Table  # rows: engine speed where a segment starts (rad/s), its width, its slope
    ratios: Table  # crank speed per wheel speed in each forward gear, with the final drive
    reverse_ratio: float  # the same in reverse; positive
    idle_speed: float  # rad/s, where the torque curve starts
    idle_torque: float  # N·m, at full throttle at that speed and below
    rev_limit: float  # rad/s, where the torque curve ends
    max_power: float  # W
    engine_braking: float  # N·m at the crank, with the throttle closed
    engine_inertia: float  # kg·m², at the crank
    efficiency: float  # the share of the drive torque that reaches the wheels
    shift_time: float  # s for which a shift opens the clutch
    independent: int  # flag: each driven wheel has its own motor


class ActuatorParams(Record):
    """Four channels of dead time, first-order lag and rate limit, advanced every half step."""

    delay: Lanes  # the dead time, in half steps
    decay: Lanes  # the share of an error that the lag leaves after a half step
    ramp_lag: Lanes  # the share that it leaves of a change in its input during that half step
    max_change: Lanes  # the rate limit, per half step


SCRIPTED, TOPICS = 0, 1  # a vehicle is driven by its scene, or by commands from outside
# What sets the pedals. The last two are modes of a `Command`, and PEDALS is one too.
PEDALS, SPEED_TABLE, SPEED_AUTO, SPEED_COMMAND, ACCELERATION_COMMAND = range(5)


class DriverParams(Record):
    """The driver's script, and the settings of the speed and path controllers."""

    source: int  # SCRIPTED or TOPICS
    speed_mode: int  # PEDALS, SPEED_TABLE or SPEED_AUTO
    follows_track: int  # flag: the path controller steers
    uses_odometer: int  # flag: the odometer is in use, and so is kept up to date
    jerk_signal: int  # the index in the outputs of the signal `jerk`, or 0 if it has none
    chassis_signals: int  # the index in the outputs at which the `ChassisSignals` start
    # The script: each of the next seven tables has rows of time, value and slope.
    steer: Table  # rad
    yaw_rate: Table  # rad/s, which takes the place of `steer` with skid steer
    throttle: Table  # 0 to 1
    brake: Table  # 0 to 1
    gear: Table  # the direction: -1, 0 or 1
    speed: Table  # m/s
    mu: Table  # a factor on the road's friction
    speed_profile: Table  # (m/s)², the planned squared speed at each of the track's points
    grip_share: float  # the share of the tires' peak force that the speed controller may use
    lane_offset: float  # m to the left of the track's line
    speed_gain: float  # 1/s, acceleration per speed error
    learning_rate: float  # 1/s, of the estimate `DriverState.unexplained_force`
    pedal_lag: float  # s, the control period plus the slower pedal's dead time and lag
    steer_lag: float  # s, half a control period plus the steering's dead time and lag
    understeer: float  # rad per m/s², the understeer gradient
    rear_compliance: float  # rad per m/s², the rear axle's slip angle per lateral acceleration
    yaw_feedback: float  # countersteer per unwanted yaw rate, as a share of the kinematic angle


class VehicleParams(Record):
    """All the constants of one vehicle."""

    chassis: ChassisParams
    steering: SteeringParams
    tire: TireParams
    suspension: SuspensionParams
    linkage: LinkageParams
    sprung: SprungParams
    shell: ShellParams
    drivetrain: DrivetrainParams
    controls: ActuatorParams  # its lanes are steer, throttle, brake and an unused one
    motors: ActuatorParams  # its lanes are the wheels' motor torques
    driver: DriverParams
    timing: Timing
    ring: RingParams
    hull: HullParams
    wheel_brakes: ActuatorParams  # its lanes are the commanded brake torques
    hydraulics: HydraulicParams
    electric: ElectricParams
    skid: SkidParams
    assists: AssistParams


class RampParams(Record):
    """A ramp that rises along x across the whole map, runs level, and then drops."""

    start: float  # m, the x of its foot
    length: float  # m, of the rise
    height: float  # m
    lip: float  # m, the length of the level part
    linear: int  # flag: the rise is straight, and not a half cosine
    bend: float  # 1/m, the greatest curvature on the rise


class CurvedParams(Record):
    """A banked circle or oval that passes through the origin and turns left."""

    radius: float  # m, of the centre line
    straight: float  # m, the length of each straight
    width: float  # m, of the bank
    bank: float  # rise per metre outward


class LoopParams(Record):
    """A vertical loop on a level floor, which is entered along x at y = 0."""

    start: float  # m, the x of its lowest point
    radius: float  # m
    width: float  # m
    offset: float  # m to the left, from entry to exit
    rail_guide: int  # flag: a guide rail holds vehicles to the loop


class MeshParams(Record):
    """A triangle mesh with its index, a tree of boxes that `ground/mesh.py` searches."""

    center_x: float  # m; the stored corners are relative to this, so float32 is exact enough
    center_y: float
    half_x: float  # m, half of the mesh's extent
    half_y: float
    start: int  # where the tree begins in the cells
    nodes: int  # the number of its nodes, without the leaves
    turns_start: int  # where the data for blending normals across edges begins in the cells


class RoughnessParams(Record):
    """A square of heights that repeats over the whole terrain."""

    cells: int  # the number along a side; 0 for smooth ground
    start: int  # where the heights begin in `Surroundings.cells`
    resolution: float  # m, the side of a cell


class ReliefParams(Record):
    """Square tiles that bound a heightmap or a mesh; each level's are twice as wide as the last."""

    bend: float  # 1/m, the greatest curvature of the whole terrain
    first_x: float  # m, the corner of the first tile
    first_y: float
    per_metre: float  # 1/m, the inverse of a tile's width at the first level
    margin: float  # m, how far beyond a tile the ground depends on what is in it
    start: int  # where the tiles begin in the cells
    levels: Table  # rows: the first tile's number, the tiles in a row, the number of rows


class RoadGroundParams(Record):
    """Roads as tiles of heights and friction, which `ground/road.py` describes."""

    tiles: TileGrid  # its directory is in the cells
    layers_start: int  # where the cells list each tile's first layer, and last their total
    values_start: int  # where the layers begin in the cells
    datum: float  # m; the stored heights are relative to this, so float32 is exact enough
    verge_mu: float  # the factor on the terrain's friction beside the lanes


PLANE, GRID, RAMP, CURVED, LOOP, MESH, ROAD = range(7)  # the values of `TerrainParams.kind`


class TerrainParams(Record):
    """The ground, in the map's frame. `kind` says which of the shapes below applies.

    Large data is in the array `Surroundings.cells`, into which each integer `start` is an index.
    """

    kind: int
    level: int  # flag: z = 0 everywhere
    fall_height: float  # m; a vehicle below this height has fallen off the terrain
    mu: float  # the factor on the tires' friction
    grade: float  # a plane's rise per metre along x
    bank: float  # a plane's rise per metre along y
    ramp: RampParams
    curved: CurvedParams
    loop: LoopParams
    mesh: MeshParams
    skirt: MeshParams  # the triangles by which a mesh's border continues; it may have no nodes
    relief: ReliefParams
    roughness: RoughnessParams
    columns: int  # this and the next four fields describe a heightmap, or the land around roads
    rows: int
    first_x: float  # m, the centre of the cell with the least x and y
    first_y: float
    resolution: float  # m, the side of a cell
    friction_start: int  # where the friction grid begins among the cells; 0 if there is none
    patches: Table  # of friction; rows: mu, least x and y, greatest x and y, first edge, edge count
    edges: Table  # of those patches; rows: x and y of the start, y of the end, dx/dy
    road: RoadGroundParams


MOST_LANES_ASIDE = 4
"""A scripted vehicle can change by so many lanes from the one that it started in."""


class TrackParams(Record):
    """A track's line, as evenly spaced points in the map. Without a track there are no points."""

    points: Table  # rows: x, y, heading, curvature, width to the left and to the right
    spacing: float  # m between points
    length: float  # m
    closed: int  # flag: the line is a circuit
    # Only a line along a road's lanes has the next two tables, with a row for each point.
    banks: Table  # rows: the bank's sine, positive if the left is higher; 1/m of vertical curvature
    lanes: Table  # m to the left, the centres of `MOST_LANES_ASIDE` lanes to each side and its own


class Surroundings(NamedTuple):
    """The terrain and the track, which a vehicle reads but shares with others."""

    terrain: TerrainParams
    cells: Floats  # the terrain's large data: heights, friction, triangles and tiles
    track: TrackParams
