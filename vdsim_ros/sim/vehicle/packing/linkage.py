"""The wheels' motion from hardpoints, fitted by the polynomials that the step evaluates.

`physics/chassis/wheel_path.py` evaluates them. Five quantities are fitted: the hub's x and y, the
axle's x and z, and the upright's wind-up about the axle per travel. The fit is least squares.
"""

import logging
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from vdsim_ros.physics.chassis.steering import wheel_headings
from vdsim_ros.physics.chassis.wheel_path import QUANTITIES
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.sim.linkage.corner import AXLES, Corner, corner_of
from vdsim_ros.sim.vehicle.packing.parts import Tables
from vdsim_ros.sim.vehicle.per_wheel import SIDE, per_axle
from vdsim_ros.spec.vehicle.parts import Parts

_log = logging.getLogger(__name__)
_NODES = np.cos(np.linspace(0, np.pi, 25))  # Chebyshev nodes, which keep a fit's error even
_MOST_DEGREE = 14
_TOLERANCES = np.array([2e-5, 2e-5, 6e-5, 6e-5, 5e-3])  # m, m, rad, rad, rad/m
_MIRROR = np.array([1, -1, -1, -1, 1])  # the sign of each quantity on the right side

Sampler = Callable[[Doubles, Doubles], tuple[Doubles, Doubles]]
"""A function from travels and steering angles to the left wheel's quantities and spring travel."""


class PolynomialFit(NamedTuple):
    """The polynomials of an axle's left wheel, in its travel and the steering, scaled to ±1."""

    terms: Doubles
    """The coefficients by rising power of the travel, then of the steering, then by quantity."""
    spring: Doubles
    """The coefficients of the spring's compression, by rising power of the travel."""
    travel_range: tuple[float, float]
    """The travels in m that are scaled to -1 and 1."""


def _sample_linkage(corner: Corner, travel: Doubles, steer: Doubles) -> tuple[Doubles, Doubles]:
    """Sample the motion of a wheel with hardpoints, by solving its linkage."""
    poses = corner.poses(travel[:, None], steer)
    axle = poses.rotation @ corner.axle
    turning = corner.linkage.solve(*np.broadcast_arrays(travel[:, None], corner.rack(steer)))
    windup = np.sum(turning.angular_velocity[:, :, 0].reshape(axle.shape) * axle, axis=-1)
    quantities = np.dstack([poses.hub[..., :2], axle[..., ::2], windup])
    return quantities, poses.spring[:, len(steer) // 2]


def _sample_straight_path(
    vehicle: VehicleParams, lane: int, travel: Doubles, steer: Doubles
) -> tuple[Doubles, Doubles]:
    """Sample the motion of a wheel without hardpoints, which moves as it does at L3."""
    steering, quantities = vehicle.steering, np.zeros((len(travel), len(steer), QUANTITIES))
    sines = np.array([wheel_headings(steering, angle).sin[lane] for angle in steer])
    quantities[:, :, 1] = vehicle.suspension.path_y[lane] * travel[:, None]
    quantities[:, :, 2] = -sines * steering.camber_cos[lane]
    quantities[:, :, 3] = steering.camber_sin[lane]
    return quantities, travel


def _fit(
    sample: Sampler, travel_range: tuple[float, float], lock: float, name: str
) -> PolynomialFit:
    """Fit a wheel's motion with as few terms as keep within the tolerances.

    `lock` is the greatest steering angle, or 0 for an axle that is not steered.
    """
    steer_nodes = _NODES if lock else np.zeros(1)
    values, spring = sample(np.interp(_NODES, [-1, 1], travel_range), lock * steer_nodes)

    def attempt(travel_degree: int, steer_degree: int) -> tuple[float, Doubles]:
        """Return the worst error, in tolerances, and the terms of a fit of these degrees."""
        u = polynomial.polyvander(_NODES, travel_degree)
        v = polynomial.polyvander(steer_nodes, steer_degree)
        terms = np.einsum(
            "ai,bj,ijq->abq", np.linalg.pinv(u), np.linalg.pinv(v), values, optimize=True
        )
        fitted = np.einsum("ia,jb,abq->ijq", u, v, terms, optimize=True)
        return float(np.max(np.abs(fitted - values) / _TOLERANCES)), terms

    most_steer_degree = _MOST_DEGREE if lock else 0
    # The travel's degree leaves some of the tolerance for the steering's.
    good_in_travel = (n for n in range(2, _MOST_DEGREE) if attempt(n, most_steer_degree)[0] < 0.7)
    travel_degree = next(good_in_travel, _MOST_DEGREE)
    good_in_steer = (n for n in range(most_steer_degree) if attempt(travel_degree, n)[0] < 1)
    steer_degree = next(good_in_steer, most_steer_degree)
    error, terms = attempt(travel_degree, steer_degree)
    if error > 10:
        _log.warning(
            "%s is close to locking; its table is off by %.2g mm or so", name, error * 0.02
        )
    spring_terms = np.asarray(polynomial.polyfit(_NODES, spring, travel_degree), float)
    return PolynomialFit(terms, spring_terms, travel_range)


@lru_cache(maxsize=64)
def fit_corner(corner: Corner) -> PolynomialFit:
    """Return the polynomials of a corner with hardpoints. The result is cached."""
    return _fit(
        partial(_sample_linkage, corner), corner.travel_range, corner.lock, corner.linkage.name
    )


def pack_linkage(vehicle: VehicleParams, parts: Parts) -> Tables:
    """Fill in `vehicle.linkage` and return its tables, or do nothing without hardpoints.

    The suspension's record must be filled first. This sets the static camber, and adjusts the
    springs' preload and rate.
    """
    corners = [corner_of(parts, axle) for axle in AXLES]
    record, steering = vehicle.linkage, vehicle.steering
    if not any(corners):
        return []
    fits = [
        fit_corner(corner)
        if corner
        else _fit(partial(_sample_straight_path, vehicle, lane), (-1, 1), lock, "")
        for corner, lane, lock in zip(corners, (0, 2), (steering.max_angle, 0), strict=True)
    ]
    rows, columns = np.max([fit.terms.shape[:2] for fit in fits], axis=0)
    terms, springs = np.zeros((rows, columns, QUANTITIES, 4)), np.zeros((rows, 4))
    for left, fit in zip((0, 2), fits, strict=True):
        height, width, _ = fit.terms.shape
        terms[:height, :width, :, left] = fit.terms
        # The right wheel is the left one's mirror image, steered the other way.
        terms[..., left + 1] = terms[..., left] * _MIRROR * (-1.0) ** np.arange(columns)[:, None]
        springs[:height, left : left + 2] = fit.spring[:, None]
    low, high = (per_axle(*ends) for ends in zip(*(fit.travel_range for fit in fits), strict=True))
    record.middle, record.per_travel = (low + high) / 2, 2 / (high - low)
    record.steer_terms, record.per_steer = columns, 1 / steering.max_angle
    _pack_compliance(vehicle, parts)
    _balance_at_design(vehicle, terms[:, 0], springs)
    return [(record.terms, terms[::-1, ::-1]), (record.spring_terms, springs[::-1])]


def _pack_compliance(vehicle: VehicleParams, parts: Parts) -> None:
    def key(name: str) -> Doubles:
        return per_axle(
            *(getattr(axle, name, 0.0) for axle in (parts.kinematics_front, parts.kinematics_rear))
        )

    record = vehicle.linkage
    record.steer_per_fx = -SIDE * key("longitudinal_compliance_steer")
    record.steer_per_fy = key("lateral_compliance_steer")
    record.steer_per_mz = key("aligning_compliance_steer")
    record.camber_per_fy = key("lateral_compliance_camber")


def _balance_at_design(vehicle: VehicleParams, terms: Doubles, springs: Doubles) -> None:
    """Make the fit exact at design height, where `spring_rate` is the whole wheel rate."""
    record, suspension, steering = vehicle.linkage, vehicle.suspension, vehicle.steering

    def at_design(coefficients: Doubles, order: int = 0) -> Doubles:
        """Return a polynomial's value at zero travel, or that of a derivative by the travel."""
        derived = polynomial.polyder(coefficients, order)
        value: Any = polynomial.polyval(-record.middle * record.per_travel, derived, tensor=False)
        return np.asarray(value * record.per_travel**order)

    terms[0, :2] -= at_design(terms[:, :2])
    springs[0] -= at_design(springs)
    springs /= at_design(springs, 1)
    steering.camber_sin = at_design(terms[:, 3])
    steering.camber = np.arcsin(steering.camber_sin)
    steering.camber_cos = np.cos(steering.camber)
    # A cambered wheel's contact point rises a little more or less than its hub.
    rising = 1 + at_design(terms[:, 3], 1) * vehicle.tire.radius * np.tan(steering.camber)
    suspension.preload = suspension.preload + vehicle.chassis.static_load * (rising - 1)
    # A motion ratio that changes with travel gives part of the wheel rate, through the preload.
    geometric = suspension.preload * at_design(springs, 2)
    suspension.spring_rate = np.maximum(
        suspension.spring_rate - geometric, 0.05 * suspension.spring_rate
    )
