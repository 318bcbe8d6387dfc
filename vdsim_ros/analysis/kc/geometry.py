"""Suspension geometry from a linkage's positions: alignment, roll centre and steering axis.

Everything is in SI units and radians, for a left corner with x forward, y outboard and z up. A
result has a row for each position.
"""

from dataclasses import dataclass

import numpy as np

from vdsim_ros.sim.linkage.corner import Axle, Linkage
from vdsim_ros.sim.linkage.mechanism import RACK_MOVEMENT, TRAVEL, Array, JointPositions, unit
from vdsim_ros.spec.vehicle.layouts import UPRIGHT, BodyPoint
from vdsim_ros.spec.vehicle.parts import Parts

UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Mounting:
    """The dimensions and loads of the vehicle that a corner is mounted on."""

    track: float
    wheelbase: float
    radius: float
    """The tire's radius under its static load."""
    load: float
    """The static load on one wheel."""
    end: float
    """This is 1 at the front axle, and -1 at the rear."""
    braking: float
    """This axle's braking force, divided by the load that braking moves between the axles."""
    driving: float
    """The same ratio for this axle's driving force."""

    @classmethod
    def of(cls, parts: Parts, axle: Axle) -> "Mounting":
        """Return the mounting of one of a vehicle's axles."""
        chassis = parts.chassis
        tire = getattr(parts, f"tire_{axle}")
        front = axle == "front"
        front_load, rear_load = chassis.axle_loads
        load = (front_load if front else rear_load) / 2
        driven = parts.drivetrain.share_to_front
        lever = chassis.wheelbase / chassis.cg_height if chassis.cg_height else np.nan
        shares = [share if front else 1 - share for share in (parts.brakes.front_share, driven)]
        radius = tire.radius - load / tire.vertical_stiffness
        track = getattr(chassis, f"track_{axle}")
        end = 1.0 if front else -1.0
        braking, driving = (share * lever for share in shares)
        return cls(track, chassis.wheelbase, radius, load, end, braking, driving)


def alignment(linkage: Linkage, positions: JointPositions) -> tuple[Array, Array]:
    """Return the camber as seen from the front, and the toe-in."""
    x, y, z = (positions.rotation @ linkage.axle).T
    return -np.arctan2(z, y), np.arctan2(x, y)


def contact_point(linkage: Linkage, positions: JointPositions, radius: float) -> Array:
    """Return the lowest point of a wheel with this radius."""
    axle = positions.rotation @ linkage.axle
    return positions.hub - radius * unit(UP - axle * axle[:, 2:])


def path_slopes(positions: JointPositions, at: Array) -> Array:
    """Return how far the upright's point `at` moves in x, y and z per unit of its own rise."""
    velocity = positions.velocity(at)[..., TRAVEL]
    return velocity / velocity[:, 2:]


def roll_centre_height(linkage: Linkage, positions: JointPositions, mounting: Mounting) -> Array:
    """Return the roll centre's height above the ground, with both wheels at the same travel.

    The roll centre is where the normals to the paths of the two contact points meet.
    """
    contact = contact_point(linkage, positions, mounting.radius)
    return (mounting.track / 2 + contact[:, 1]) * path_slopes(positions, contact)[:, 1]


def anti_pitch(
    linkage: Linkage, positions: JointPositions, mounting: Mounting
) -> tuple[Array, Array]:
    """Return the share of the load transfer that the links carry, when braking and driving.

    Brake torque reacts on the upright, so that force acts at the ground. Drive torque reacts on the
    body, which leaves the force at the wheel centre.
    """
    points = contact_point(linkage, positions, mounting.radius), positions.hub
    ground, centre = (mounting.end * path_slopes(positions, point)[:, 0] for point in points)
    return ground * mounting.braking, centre * mounting.driving


def steering_axis(linkage: Linkage, positions: JointPositions) -> tuple[Array, Array]:
    """Return a point of the steering axis and its upward direction.

    It is the upright's instantaneous axis as the rack moves, so that multi-link corners have one
    too. With two ball joints it is the line through them.
    """
    joints = [positions.of(BodyPoint(UPRIGHT, name)) for name in linkage.layout.lower_joints]
    lower = np.mean(joints, axis=0)
    velocity = positions.velocity(lower)
    # Mix in as much travel as keeps the lower joint at its height while the rack moves.
    mix = np.ones((len(lower), 2, 1))
    mix[:, TRAVEL, 0] = -velocity[:, 2, RACK_MOVEMENT] / velocity[:, 2, TRAVEL]
    turn, slide = (positions.angular_velocity @ mix)[..., 0], (velocity @ mix)[..., 0]
    with np.errstate(invalid="ignore"):  # a rear toe link may lie so that it would not steer
        point = lower + np.cross(turn, slide) / (turn**2).sum(-1, keepdims=True)
        return point, unit(turn * np.sign(turn[:, 2:]))


def inclinations(direction: Array) -> tuple[Array, Array]:
    """Return a steering axis's caster (top rearward) and kingpin inclination (top inboard)."""
    x, y, z = direction.T
    return np.arctan2(-x, z), np.arctan2(-y, z)


def ground_offsets(
    linkage: Linkage, positions: JointPositions, radius: float
) -> tuple[Array, Array]:
    """Return the scrub radius and the trail.

    They are how far inboard and how far ahead of the contact point the steering axis meets the
    ground.
    """
    point, direction = steering_axis(linkage, positions)
    contact = contact_point(linkage, positions, radius)
    offset = point + direction * ((contact - point)[:, 2:] / direction[:, 2:]) - contact
    forward = unit(np.cross(positions.rotation @ linkage.axle, UP))
    return (offset * np.cross(forward, UP)).sum(-1), (offset * forward).sum(-1)


def ackermann(left: Array, right: Array, mounting: Mounting) -> Array:
    """Return the share of ideal Ackermann for these wheel angles, as in `steering.ackermann`.

    It is 1 where both wheels roll about one centre, and NaN straight ahead.
    """
    turned = np.where(abs(left) > 1e-4, left, np.nan)
    with np.errstate(divide="ignore"):
        return (1 / np.tan(right) - 1 / np.tan(turned)) * mounting.wheelbase / mounting.track
