"""The `susp_kinematics` part: one corner's hardpoints, which serve both sides of an axle."""

import math
from dataclasses import replace
from typing import Annotated, Any, Literal, NoReturn

from pydantic import Field, field_validator, model_validator

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.spec.core.keys import KeyProblem, Model, key
from vdsim_ros.spec.core.source import Source, join
from vdsim_ros.spec.vehicle.layouts import CENTRE, LAYOUTS, SPIN_AXIS, Layout, with_spring

KINEMATICS = "susp_kinematics"
WITH_HARDPOINTS = ("L4", "L5")
Point = Annotated[list[float], Field(min_length=3, max_length=3)]

_LARGEST, _SMALLEST = 10.0, 0.005  # m; a corner of another size was given in the wrong unit
_COINCIDENT = 1e-4  # points nearer than this share of the corner's size coincide
_MOST_TILT = math.radians(30)  # the greatest angle between the spin axis and y


def _compliance(meaning: str, unit: str) -> Any:
    return key(meaning, unit, 0.0, ge=-0.1, le=0.1, since="L4")


class Kinematics(Model):
    """The hardpoints are those of one corner, and are mirrored for the other side.

    See [Suspension](suspension.md).
    """

    layout: Literal["double_wishbone", "macpherson", "five_link", "trailing_arm"] = key(
        "The kind of suspension linkage.", since="L4"
    )
    hardpoints: dict[str, Point] = key(
        "The points as [x, y, z] by name, for either side and from any origin; or a CSV file of "
        "them in mm.",
        "m",
        since="L4",
    )
    x_axis: Literal["forward", "rearward"] | None = key(
        "The direction of the hardpoints' x axis; deduced from the points' names if left out.",
        "",
        None,
        since="L4",
    )
    spring_mount: Literal["lower_arm", "upper_arm", "upright"] | None = key(
        "The body that carries the spring or its rod. If left out, it is the lower arm (for a "
        "pullrod, the upper), or else the upright.",
        "",
        None,
        since="L4",
    )
    lateral_compliance_steer: float = _compliance(
        "The toe-in per unit of side force toward the car's middle.", "rad/N"
    )
    longitudinal_compliance_steer: float = _compliance(
        "The toe-in per unit of forward force.", "rad/N"
    )
    aligning_compliance_steer: float = _compliance(
        "The angle that the wheel turns with the aligning moment, per unit of that moment.",
        "rad/(N·m)",
    )
    lateral_compliance_camber: float = _compliance(
        "The outward lean of the wheel's top per unit of side force toward the car's middle.",
        "rad/N",
    )

    @property
    def joints(self) -> Layout:
        """Return the layout's bodies and joints, with any spring that the hardpoints describe."""
        return with_spring(LAYOUTS[self.layout], self.hardpoints, self.spring_mount)

    @property
    def size(self) -> float:
        """Return the hardpoints' largest extent along an axis, in metres."""
        axes = [[point[axis] for point in self.hardpoints.values()] for axis in range(3)]
        return max(max(axis) - min(axis) for axis in axes)

    @property
    def signs(self) -> tuple[float, float, float]:
        """Return the factors on x, y and z that make the points a left corner with x forward."""
        rearward = self.x_axis == "rearward" if self.x_axis else min(self._leads()) < 0
        left = self.hardpoints[CENTRE][1] > self.hardpoints[SPIN_AXIS][1]
        return -1.0 if rearward else 1.0, 1.0 if left else -1.0, 1.0

    def _leads(self) -> list[float]:
        """Return how much greater x is at each front point than at its rear partner."""
        points = self.hardpoints
        return [points[front][0] - points[rear][0] for front, rear in self.joints.ahead]

    @field_validator("hardpoints", mode="before")
    @classmethod
    def _without_removed(cls, points: Any) -> Any:
        """Drop empty points, which is how a part removes a point of the part that it extends."""
        if not isinstance(points, dict):
            return points
        return {name: point for name, point in points.items() if point is not None}

    @model_validator(mode="after")
    def _check(self) -> "Kinematics":
        if self.spring_mount not in (None, *LAYOUTS[self.layout].bodies):
            raise KeyProblem(f"a {self.layout} has no {self.spring_mount}", "spring_mount")
        self._check_names()
        self._check_size()
        self._check_shape()
        return self

    def _check_names(self) -> None:
        needed = self.joints.points
        missing = [name for name in needed if name not in self.hardpoints]
        problems = [f"a {self.layout} needs {', '.join(missing)}"] if missing else []
        if foreign := [name for name in self.hardpoints if name not in needed]:
            problems.append(unknown("point", foreign[0], missing or needed))
        if problems:
            _refuse("; ".join(problems), *foreign[:1])

    def _check_size(self) -> None:
        points, size = self.hardpoints, self.size
        if size > _LARGEST:
            _refuse(
                f"the points span {size:g} m, which looks like millimetres given as metres; "
                "YAML takes metres, and a CSV file millimetres",
                max(points, key=lambda name: math.dist(points[name], points[CENTRE])),
            )
        if 0 < size < _SMALLEST:
            _refuse(
                f"the points span {size * 1e3:g} mm, which looks like metres given as millimetres"
            )

    def _check_shape(self) -> None:
        points, joints, size = self.hardpoints, self.joints, self.size
        for first, second in joints.distinct_pairs():
            if math.dist(points[first], points[second]) <= _COINCIDENT * size:
                _refuse(f"{first} and {second} coincide", second, first)
        across = abs(points[CENTRE][1] - points[SPIN_AXIS][1])
        if across < math.cos(_MOST_TILT) * math.dist(points[CENTRE], points[SPIN_AXIS]):
            _refuse(f"expected the line to {CENTRE} within 30° of the y axis", SPIN_AXIS)
        for lower, upper in zip(joints.lower_joints, joints.upper_joints, strict=True):
            if points[upper][2] <= points[lower][2]:
                _refuse(f"expected {upper} above {lower}, with z up", upper, lower)
        if not (self.x_axis or min(self._leads()) > 0 or max(self._leads()) < 0):
            _refuse("the points' names do not show which way x runs; set x_axis")


def _refuse(problem: str, *points: str) -> NoReturn:
    raise KeyProblem(problem, *[f"hardpoints.{name}" for name in points] or ["hardpoints"])


def with_points_read(body: Source) -> Source:
    """Return a part's body with a CSV file's points written in, so that copies need no file."""
    written = body["hardpoints"]
    if not isinstance(written.content, str):
        return body
    from vdsim_ros.formats.hardpoints import read_hardpoints

    path = written.path()
    try:
        rows = read_hardpoints(path)
    except InputError as error:
        if written.origin == str(path):  # the CSV file was given directly, not by a part
            raise
        written.fail(str(error))
    file = Source(None, str(path), path.absolute().parent, key="hardpoints")
    points = {
        name: replace(file, line=line, key=join(file.key, name)).holding(point)
        for name, (line, point) in rows.items()
    }
    return replace(body, content=body.entries() | {"hardpoints": replace(file, content=points)})
