"""The 2D lidar."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import model_validator

from vdsim_ros.sim.sensors.ranging.ray_sensor import (
    RaySensor,
    check_ranges,
    is_whole_circle,
    marked_beyond,
    unit_vectors,
)
from vdsim_ros.spec.core.keys import RosName, Switch, key
from vdsim_ros.spec.scene.sensors import MeasuredValue

if TYPE_CHECKING:
    from vdsim_ros.physics.jit.records import Doubles
    from vdsim_ros.sim.objects import ObjectTable
    from vdsim_ros.sim.sensors.model import SensorModel


class Lidar(RaySensor):
    """A scanner in one plane. By default that is the plan view, in which it sees no terrain."""

    type: Literal["lidar"] = key("It scans the map, boxes, cones, track edges and vehicles in 2D.")
    topic: RosName = key("The topic of its sensor_msgs/LaserScan.", "", "scan")
    frame: RosName = key("Its TF frame.", "", "laser")
    noise: float = key("The noise of each range.", "m", 0.0, ge=0, le=1e3)
    beams: int = key("The number of beams in a scan.", "", 1080, ge=2, le=100_000)
    fov: float = key(
        "The field of view, centred on its x axis.", "rad", 1.5 * math.pi, ge=1e-3, le=6.2832
    )
    range: float = key("Beyond this distance a beam reads +inf.", "m", 30.0, gt=0, le=1e4)
    range_min: float = key("Within this distance a beam reads -inf.", "m", 0.0, ge=0)
    saturate: Switch = key(
        "Whether a beam reads `range` or `range_min` in place of an infinity.", "", False
    )
    true_heights: Switch = key(
        "Whether its beams tilt with it, meet the ground, and pass over whatever is lower.",
        "",
        False,
    )

    MESSAGE_TYPE = "sensor_msgs/msg/LaserScan"
    CASTS_RAYS = True

    @model_validator(mode="after")
    def _has_a_range(self) -> Lidar:
        check_ranges(self.range_min, self.range)
        return self

    @property
    def rays(self) -> int:
        return self.beams if self.true_heights else 0

    @property
    def _directions(self) -> Doubles:
        return unit_vectors(beam_increment(self) * np.arange(self.beams) - self.fov / 2)

    def prepare(self, model: SensorModel) -> None:
        if self.true_heights:
            model.aim_beams(self._directions, self.range)

    def measure(self, model: SensorModel, tick: int, objects: ObjectTable) -> Doubles:
        """Return a range for each beam, anticlockwise about the sensor's z axis."""
        if self.true_heights:
            ranges = model.trace(objects).distance.astype(float)
        else:
            first, increment = -self.fov / 2, beam_increment(self)
            ranges = model.cast_rays(objects, first, increment, self.beams, self.range)
        model.add_range_noise(tick, self.noise, ranges)
        return self.within_range(ranges)

    def measured(self) -> dict[str, MeasuredValue]:
        return {"range": MeasuredValue(0, is_main=True)}

    def with_errors(
        self, model: SensorModel, reading: Doubles, draw: Callable[[int], Doubles]
    ) -> Doubles:
        """Add to the ranges of the beams that have a return."""
        has_return = (self.range_min < reading) & (reading < self.range)
        return self.within_range(reading + has_return * draw(self.beams)[:, 0])

    def within_range(self, ranges: Doubles) -> Doubles:
        """Return distances as the sensor reports them. Their array may be overwritten."""
        if self.saturate:
            return ranges.clip(self.range_min, self.range, out=ranges)
        return marked_beyond(ranges, self.range_min, self.range)

    def points(self, reading: Doubles) -> Doubles:
        hits = (reading > self.range_min) & (reading < self.range)
        points: Doubles = (self._directions[:, hits] * reading[hits]).T
        return points

    def message(self, values: Doubles) -> dict[str, Any]:
        increment = beam_increment(self)
        return {
            "angle_min": -self.fov / 2,
            "angle_max": increment * (self.beams - 1) - self.fov / 2,
            "angle_increment": increment,
            "scan_time": 1 / self.rate,
            "range_min": self.range_min,
            "range_max": self.range,
            "ranges": values,
        }


def beam_increment(keys: Lidar) -> float:
    """Return the angle between two beams. In a whole circle the last does not repeat the first."""
    return keys.fov / (keys.beams if is_whole_circle(keys.fov) else keys.beams - 1)
