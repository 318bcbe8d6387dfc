"""The messages that a process sends once for all its vehicles."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.topics import markers
from vdsim_ros.topics.encoding import STAMP, Template, encode
from vdsim_ros.topics.graph import CLOCK, MARKERS, TF, TF_STATIC
from vdsim_ros.topics.slots import Slots, VehicleValues
from vdsim_ros.topics.transforms import moving_transforms, static_transforms
from vdsim_ros.topics.wiring import RosNames

_NO_VALUES = np.zeros(0)


class ClockMessage:
    """The encoder of /clock."""

    def __init__(self) -> None:
        self._template = Template(CLOCK.type, {"clock": STAMP})

    def at(self, stamp: int) -> bytes:
        """Return the message for a time in nanoseconds."""
        return self._template.fill(_NO_VALUES, stamp)


class FleetMessages:
    """The messages on /tf, /tf_static and /markers for one fixed set of vehicles.

    Vehicles that have TF topics of their own are left out. Stamps are in nanoseconds, and each
    template is made when it is first needed.
    """

    def __init__(self, cars: Sequence[Car]) -> None:
        self.cars = cars
        self._included = [(car, wiring) for car in cars if (wiring := RosNames(car.spec)).shares_tf]
        self._values = [VehicleValues(car) for car, _ in self._included]
        self.has_tf = any(wiring.keys.odom_tf or wiring.described for _, wiring in self._included)

    @cached_property
    def _slots(self) -> list[tuple[Car, RosNames, Slots]]:
        """Each vehicle with its placeholders in the concatenated values of all the vehicles."""
        starts = accumulate((len(values()) for values in self._values), initial=0)
        pairs = zip(self._included, starts, strict=False)
        return [(car, wiring, Slots(start)) for (car, wiring), start in pairs]

    @cached_property
    def _tf(self) -> Template:
        transforms = [
            each for _, wiring, slots in self._slots for each in moving_transforms(wiring, slots)
        ]
        return Template(TF.type, {"transforms": transforms})

    @cached_property
    def _arrows(self) -> Template:
        arrows = [each for vehicle in self._slots for each in markers.tire_forces(*vehicle)]
        return Template(MARKERS.type, {"markers": arrows})

    def tf(self, stamp: int) -> bytes:
        """Return the vehicles' moving transforms, as they are now."""
        return self._tf.fill(np.concatenate([values() for values in self._values]), stamp)

    def tf_static(self, stamp: int) -> bytes:
        """Return the vehicles' fixed transforms."""
        transforms = [each for _, wiring in self._included for each in static_transforms(wiring)]
        return Template(TF_STATIC.type, {"transforms": transforms}).fill(_NO_VALUES, stamp)

    def tire_forces(self) -> bytes:
        """Return a marker array with an arrow for each tire's present force."""
        pairs = zip(self._included, self._values, strict=True)
        scaled = [values() * markers.metres_per_newton(car) for (car, _), values in pairs]
        return self._arrows.fill(np.concatenate([_NO_VALUES, *scaled]), 0)

    def bodies(self, gone: Sequence[Car]) -> bytes:
        """Return a marker array that draws the vehicles and deletes those that are `gone`."""
        removals = [
            {key: each[key] for key in ("header", "ns", "id")} | {"action": markers.DELETE}
            for car in gone
            for each in markers.body(car)
        ]
        drawn = [each for car, _ in self._included for each in markers.body(car)]
        return encode(MARKERS.type, {"markers": [*removals, *drawn]})
