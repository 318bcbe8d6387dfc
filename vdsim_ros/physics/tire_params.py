"""The records of what is constant about a vehicle's tires. `TireParams` is the main one.

`sim/vehicle/packing/tires.py` fills them. A `Lanes` field has a value for each wheel, in the order
fl, fr, rl, rr. A flag is 1 or 0. A name that ends in `_x` is along the wheel, and its twin in `_y`
is the same across the wheel.
"""

from typing import Any

from vdsim_ros.physics.jit.lanes import Lanes
from vdsim_ros.physics.jit.records import Record
from vdsim_ros.physics.tir_coefficients import FITTED, SCALING


class CurveParams(Record):
    """One direction of the steady curve of an `mf96` or a `linear` tire."""

    friction: Lanes  # D, the peak force per load
    stiffness_per_load: Lanes  # B·C·D, the initial slope per load; 0 for a linear tire
    stiffness: Lanes  # N per unit of slip, the slope of a linear tire; 0 for any other
    C: Lanes  # the shape factor
    inverse_C: Lanes
    E: Lanes  # the curvature factor


MagicCoefficients: Any = type(
    "MagicCoefficients", (Record,), {"__annotations__": dict.fromkeys(SCALING + FITTED, Lanes)}
)
"""A record with a field for each coefficient that `tir_coefficients.py` lists."""


class MagicParams(Record):
    """The Magic Formula of a tire that comes from a .tir file."""

    of: MagicCoefficients
    nominal_load: Lanes  # N, FNOMIN · LFZO
    inverse_nominal_load: Lanes  # 1/N
    radius: Lanes  # m, the file's UNLOADED_RADIUS
    pressure_change: Lanes  # dpi, from the nominal pressure as a share of it; 0 before MF 6.1
    most_load: Lanes  # N; a greater load is evaluated as this one
    most_camber: Lanes  # rad, the same limit for camber to either side
    side: Lanes  # -1 where the tire is mirrored, otherwise 1
    modern: Lanes  # flag: the file is MF 6.1
    ellipse: Lanes  # flag: the friction ellipse replaces the combined-slip coefficients


class EffectParams(Record):
    """The tires' extended effects. An effect does nothing while its gains are zero."""

    turn_lever: Lanes  # m, side slip speed per rate of twist about the road's normal
    twist_stiffness: Lanes  # N·m/rad, of the contact patch
    parking_arm: Lanes  # m, the greatest twisting torque per peak side force
    twist_decay: Lanes  # 1/m, the decay of that torque per distance rolled
    pressure: Lanes  # Pa; the kernel only reports it
    ambient: Lanes  # °C, the air's temperature
    optimum: Lanes  # °C, the tread temperature that gives full grip
    inverse_window: Lanes  # 1/K; at its inverse from `optimum`, 63 % of `grip_loss` is lost
    grip_loss: Lanes  # the share of friction that is lost far from `optimum`
    tread_warming: Lanes  # K/J, the inverse of the tread's heat capacity
    carcass_warming: Lanes  # K/J
    conductance: Lanes  # W/K, between tread and carcass
    cooling: Lanes  # W/K, from the tread to still air
    cooling_speed: Lanes  # W/K per m/s, added to `cooling`
    radius_B: Lanes  # 1/N; under a load Fz the rolling radius shrinks by D·atan(B·Fz) + F·Fz
    radius_D: Lanes  # m
    radius_F: Lanes  # m/N
    growth: Lanes  # m per (rad/s)², the radius's growth with spin
    shown: int  # a bit for each field of `EffectSignals` that is reported
    first_signal: int  # the index in the outputs at which those signals start


class TireParams(Record):
    """A vehicle's four tires. The `any_` flags let the step skip what no tire has."""

    any_magic: int  # some tire comes from a .tir file
    any_own_curve: int  # some tire is `mf96` or `linear`
    any_belt: int  # some tire has a belt without LuGre
    any_effect: int  # some extended effect is on, or some tire is `external`
    longitudinal: CurveParams
    lateral: CurveParams
    linear: Lanes  # flag
    inverse_nominal_load: Lanes  # 1/N, the inverse of the load at which `friction` holds
    load_sensitivity: Lanes  # grip per load is scaled by (load / nominal load) to this power
    camber_slip: Lanes  # the slip angle that makes the same force as a radian of camber
    pneumatic_trail: Lanes  # m, at small slip
    radius: Lanes  # m, unloaded
    spin_inertia: Lanes  # kg·m², of a wheel with its tire and brake
    vertical_stiffness: Lanes  # N/m
    vertical_damping: Lanes  # N·s/m
    rolling_resistance: Lanes  # force per load
    rolling_resistance_speed: Lanes  # s/m, its growth with speed
    lugre: Lanes  # flag: the contact state is LuGre
    legacy: Lanes  # flag: it is `legacy`; a tire with neither flag is `unified`
    external: Lanes  # flag: an FMU, outside the kernel, sets the forces
    sigma0_x: Lanes  # N/m, the bristles' stiffness; with a belt, that of both springs in series
    sigma0_y: Lanes
    damping_time_x: Lanes  # s, sigma1 / sigma0
    damping_time_y: Lanes
    sigma2: Lanes  # N·s/m, LuGre's viscous friction
    belted: Lanes  # flag: the tire has a belt, with or without LuGre
    belt_rate_x: Lanes  # 1/m, the inverse relaxation length; 0 with LuGre or without a belt
    belt_rate_y: Lanes
    magic: Lanes  # flag: the tire comes from a .tir file
    effects: EffectParams
    formula: MagicParams
