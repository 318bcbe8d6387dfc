"""The shapes in which a vehicle's wheels and body meet sharp ground."""

import math

import numpy as np

from vdsim_ros.physics.params import MESH, TerrainParams, VehicleParams
from vdsim_ros.sim.vehicle.per_wheel import per_axle
from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.spec.vehicle.levels import SPATIAL

# Ground is sharp where its curvature is more than this share of a wheel's. A tangent plane makes a
# sprung wheel's load a little wrong sooner than it does the path of a hub without suspension.
_SHARP_WHEN_SPRUNG, _SHARP_OTHERWISE = 0.25, 0.5
_SHARP_CREASE = 0.8  # 1/m; a mesh's normals are blended as widely for a small wheel as for a large
_SAG = 0.02  # a ring's sag as a share of the radius, at the levels without tire deflection
_NARROWEST = 0.25  # a ring's half width, as a share of its radius
_HIGHEST_BUMPER = 2.5  # wheel radii


def pack_shapes(vehicle: VehicleParams, spec: VehicleSpec, terrain: TerrainParams) -> None:
    """Fill in the wheels' rings and the body's hull.

    This needs the static camber, which hardpoints may set, so it comes after `pack_spatial`.
    """
    parts = spec.parts
    sharp_share = _SHARP_WHEN_SPRUNG if spec.level in SPATIAL else _SHARP_OTHERWISE
    ring, hull, body, radius = vehicle.ring, vehicle.hull, parts.chassis, vehicle.tire.radius
    width = per_axle(parts.tire_front.width, parts.tire_rear.width)
    ring.half_width = np.clip(width / 2, _NARROWEST * radius, 0.9 * radius)
    # At its static camber the ring reaches as far down as the disc that meets smooth ground.
    lean = np.minimum(np.abs(np.tan(vehicle.steering.camber)), 0.4)
    ring.radius = np.sqrt(radius**2 - (ring.half_width * lean) ** 2)
    crease = _SHARP_CREASE if terrain.kind == MESH else np.inf
    ring.sharp_bend = np.minimum(sharp_share / radius, crease)
    ring.sag = _SAG * radius

    hull.tail, hull.nose = body.ends
    hull.half_width = body.width / 2
    hull.bumper = min(body.height / 2, _HIGHEST_BUMPER * radius.max())
    half_span = max(hull.half_width, vehicle.chassis.wheel_y.max())
    hull.reach = (
        math.hypot(max(hull.nose, -hull.tail, body.wheelbase), half_span) + 2 * radius.max()
    )
    # A crest of curvature k rises k·L²/8 between two wheels that are L apart, and a dip likewise.
    longest = max(body.length, body.wheelbase + 2 * radius.max())
    hull.sharp_bend = min(8 * min(radius.min(), hull.bumper) / longest**2, ring.sharp_bend.min())
