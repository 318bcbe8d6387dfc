"""What a chassis engineer reads off a linkage's positions. Everything is in SI units here."""

from dataclasses import dataclass

import numpy as np

from vdsim_ros.sim.linkage.corner import Axle, Linkage
from vdsim_ros.sim.linkage.mechanism import RACK_MOVEMENT, TRAVEL, Array, JointPositions, unit
from vdsim_ros.spec.vehicle.layouts import UPRIGHT, BodyPoint
from vdsim_ros.spec.vehicle.parts import Parts

UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Mounting:
    """What the rest of the vehicle adds to a corner."""

    track: float
    wheelbase: float
    radius: float
    """Of the tire under its static load."""
    load: float
    end: float
    """1 at the front, -1 at the rear."""
    braking: float
    """This axle's braking force per load that braking moves between the axles."""
    driving: float

    @classmethod
    def of(cls, parts: Parts, axle: Axle) -> "Mounting":
        chassis, tire, front = parts.chassis, getattr(parts, f"tire_{axle}"), axle == "front"
        load = chassis.axle_loads[not front] / 2
        driven = parts.drivetrain.share_to_front
        lever = chassis.wheelbase / chassis.cg_height if chassis.cg_height else np.nan
        shares = [share if front else 1 - share for share in (parts.brakes.front_share, driven)]
        radius = tire.radius - load / tire.vertical_stiffness
        track = getattr(chassis, f"track_{axle}")
        end = 1.0 if front else -1.0
        return cls(track, chassis.wheelbase, radius, load, end, *(each * lever for each in shares))


def alignment(linkage: Linkage, positions: JointPositions) -> tuple[Array, Array]:
    """Camber as seen from the front, and toe-in."""
    x, y, z = (positions.rotation @ linkage.axle).T
    return -np.arctan2(z, y), np.arctan2(x, y)


def contact_point(linkage: Linkage, positions: JointPositions, radius: float) -> Array:
    """The wheel's lowest point."""
    axle = positions.rotation @ linkage.axle
    return positions.hub - radius * unit(UP - axle * axle[:, 2:])


def path_slopes(positions: JointPositions, at: Array) -> Array:
    """The movement of a point of the upright per its own rise."""
    velocity = positions.velocity(at)[..., TRAVEL]
    return velocity / velocity[:, 2:]


def roll_centre_height(linkage: Linkage, positions: JointPositions, mounting: Mounting) -> Array:
    """Above the ground, where the normals to the paths of two wheels at one travel meet."""
    contact = contact_point(linkage, positions, mounting.radius)
    return (mounting.track / 2 + contact[:, 1]) * path_slopes(positions, contact)[:, 1]


def anti_pitch(
    linkage: Linkage, positions: JointPositions, mounting: Mounting
) -> tuple[Array, Array]:
    """The share of the load transfer that the links carry, under braking and under drive.

    Brake torque reacts on the upright, so that force acts at the ground. Drive torque reacts on the
    body, which leaves the force at the wheel centre.
    """
    points = contact_point(linkage, positions, mounting.radius), positions.hub
    ground, centre = (mounting.end * path_slopes(positions, at)[:, 0] for at in points)
    return ground * mounting.braking, centre * mounting.driving


def steering_axis(linkage: Linkage, positions: JointPositions) -> tuple[Array, Array]:
    """A point and the upward direction. With two ball joints it is the line through them."""
    joints = [positions.of(BodyPoint(UPRIGHT, name)) for name in linkage.layout.lower_joints]
    lower = np.mean(joints, axis=0)
    velocity = positions.velocity(lower)
    mix = np.ones((len(lower), 2, 1))
    mix[:, TRAVEL, 0] = -velocity[:, 2, RACK_MOVEMENT] / velocity[:, 2, TRAVEL]
    turn, slide = (positions.angular_velocity @ mix)[..., 0], (velocity @ mix)[..., 0]
    with np.errstate(invalid="ignore"):  # a rear toe link may lie so that it would not steer
        point = lower + np.cross(turn, slide) / (turn**2).sum(-1, keepdims=True)
        return point, unit(turn * np.sign(turn[:, 2:]))


def inclinations(direction: Array) -> tuple[Array, Array]:
    """Of a steering axis: caster (top rearward) and kingpin inclination (top inboard)."""
    x, y, z = direction.T
    return np.arctan2(-x, z), np.arctan2(-y, z)


def ground_offsets(
    linkage: Linkage, positions: JointPositions, radius: float
) -> tuple[Array, Array]:
    """Scrub radius and trail: how far inboard and ahead of the tire the axis meets the ground."""
    point, direction = steering_axis(linkage, positions)
    contact = contact_point(linkage, positions, radius)
    offset = point + direction * ((contact - point)[:, 2:] / direction[:, 2:]) - contact
    forward = unit(np.cross(positions.rotation @ linkage.axle, UP))
    return (offset * np.cross(forward, UP)).sum(-1), (offset * forward).sum(-1)


def ackermann(left: Array, right: Array, mounting: Mounting) -> Array:
    """As `steering.ackermann`: 1 where both wheels roll about one centre; NaN straight ahead."""
    turned = np.where(abs(left) > 1e-4, left, np.nan)
    with np.errstate(divide="ignore"):
        return (1 / np.tan(right) - 1 / np.tan(turned)) * mounting.wheelbase / mounting.track
