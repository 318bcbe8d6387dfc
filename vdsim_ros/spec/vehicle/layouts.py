"""Each suspension layout as bodies and joints between named points, so one solver serves all."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

CHASSIS, RACK, UPRIGHT = "chassis", "rack", "upright"
LOWER_ARM, UPPER_ARM, ROCKER = "lower_arm", "upper_arm", "rocker"
CENTRE, SPIN_AXIS = "wheel_centre", "spin_axis_inboard"
ROD_KINDS = ("pushrod", "pullrod")


class BodyPoint(NamedTuple):
    """A hardpoint that moves with a body."""

    body: str
    point: str


class Hinge(NamedTuple):
    """A body that turns about the line through two points on the chassis.

    An upright without a hinge is a free body.
    """

    body: str
    first: str
    second: str


class Ball(NamedTuple):
    """A ball joint: a point that an arm and the upright share."""

    body: str
    point: str


class Rod(NamedTuple):
    """A rigid link, whose two points keep their distance."""

    inner: BodyPoint
    outer: BodyPoint


class Strut(NamedTuple):
    """A sliding joint: the chassis's `top` stays on a line of the upright through `bottom`."""

    top: str
    bottom: str


@dataclass(frozen=True)
class Layout:
    """The joints of one corner of a suspension."""

    hinges: tuple[Hinge, ...] = ()
    balls: tuple[Ball, ...] = ()
    rods: tuple[Rod, ...] = ()
    struts: tuple[Strut, ...] = ()
    spring: tuple[BodyPoint, BodyPoint] | None = None
    """The spring's two ends. Without them the spring moves as the wheel centre does."""
    lower_joints: tuple[str, ...] = ()
    """The steering axis is the one that the upright turns about while these keep their height."""
    upper_joints: tuple[str, ...] = ()
    ahead: tuple[tuple[str, str], ...] = ()
    """Pairs of points whose first is further forward. They show the direction of x."""

    @property
    def steers(self) -> bool:
        """Tell whether a rod joins the corner to the steering rack."""
        return any(rod.inner.body == RACK for rod in self.rods)

    @property
    def bodies(self) -> dict[str, list[str]]:
        """Return the names of the points on each body."""
        points = [BodyPoint(UPRIGHT, CENTRE), BodyPoint(UPRIGHT, SPIN_AXIS), *(self.spring or ())]
        points += [BodyPoint(body, end) for body, *ends in self.hinges for end in ends]
        points += [BodyPoint(each, point) for body, point in self.balls for each in (body, UPRIGHT)]
        points += [end for rod in self.rods for end in rod]
        points += [
            BodyPoint(*end)
            for ends in self.struts
            for end in zip((CHASSIS, UPRIGHT), ends, strict=True)
        ]
        return {body: [point for owner, point in points if owner == body] for body, _ in points}

    @property
    def points(self) -> list[str]:
        return sorted({point for points in self.bodies.values() for point in points})

    def distinct_pairs(self) -> Iterator[tuple[str, ...]]:
        """Yield the pairs of points that must not coincide."""
        yield CENTRE, SPIN_AXIS
        yield from self.struts
        yield from (hinge[1:] for hinge in self.hinges)
        yield from ((end, point) for body, point in self.balls for end in self._axis(body))
        yield from ((a.point, b.point) for a, b in (*self.rods, *filter(None, [self.spring])))
        joints = [ball.point for ball in self.balls] + [strut.top for strut in self.struts]
        yield from combinations([*joints, *["tierod_outer"] * self.steers], 2)

    def _axis(self, body: str) -> tuple[str, ...]:
        return next(hinge[1:] for hinge in self.hinges if hinge.body == body)


def _wishbone(level: str) -> Hinge:
    return Hinge(f"{level}_arm", f"{level}_inner_front", f"{level}_inner_rear")


def _link(name: str, inner: str = CHASSIS) -> Rod:
    return Rod(BodyPoint(inner, f"{name}_inner"), BodyPoint(UPRIGHT, f"{name}_outer"))


_TIE_ROD = _link("tierod", RACK)
_LOWER, _UPPER = _wishbone("lower"), _wishbone("upper")
_LINKS = ("lower_front", "lower_rear", "upper_front", "upper_rear")

LAYOUTS = {
    "double_wishbone": Layout(
        hinges=(_LOWER, _UPPER),
        balls=(Ball(LOWER_ARM, "lower_outer"), Ball(UPPER_ARM, "upper_outer")),
        rods=(_TIE_ROD,),
        lower_joints=("lower_outer",),
        upper_joints=("upper_outer",),
        ahead=(_LOWER[1:], _UPPER[1:]),
    ),
    "macpherson": Layout(
        hinges=(_LOWER,),
        balls=(Ball(LOWER_ARM, "lower_outer"),),
        rods=(_TIE_ROD,),
        struts=(Strut("strut_top", "strut_bottom"),),
        spring=(BodyPoint(CHASSIS, "strut_top"), BodyPoint(UPRIGHT, "strut_bottom")),
        lower_joints=("lower_outer",),
        upper_joints=("strut_top",),
        ahead=(_LOWER[1:],),
    ),
    "five_link": Layout(
        rods=(*map(_link, _LINKS), _TIE_ROD),
        lower_joints=("lower_front_outer", "lower_rear_outer"),
        upper_joints=("upper_front_outer", "upper_rear_outer"),
        ahead=(
            ("lower_front_inner", "lower_rear_inner"),
            ("upper_front_inner", "upper_rear_inner"),
        ),
    ),
    "trailing_arm": Layout(
        hinges=(Hinge(UPRIGHT, "pivot_inner", "pivot_outer"),), ahead=(("pivot_outer", CENTRE),)
    ),
}


def with_spring(layout: Layout, points: Collection[str], mount: str | None = None) -> Layout:
    """Return `layout` with the spring, rod and rocker that any name in `points` implies.

    `mount` is the body that carries the spring or its rod.
    """
    kinds = [kind for kind in ROD_KINDS if any(point.startswith(kind) for point in points)]
    has_rocker = bool(kinds) or any(point.startswith(ROCKER) for point in points)
    if not (has_rocker or any(point.startswith("spring") for point in points)):
        return layout
    kind = kinds[0] if kinds else ROD_KINDS[0]
    usual = UPPER_ARM if kind == "pullrod" else LOWER_ARM
    mount = mount or (usual if usual in layout.bodies else UPRIGHT)
    if has_rocker:
        rod = Rod(BodyPoint(ROCKER, f"{kind}_inner"), BodyPoint(mount, f"{kind}_outer"))
        rocker = Hinge(ROCKER, "rocker_pivot", "rocker_axis")
        layout = replace(layout, hinges=(*layout.hinges, rocker), rods=(*layout.rods, rod))
    ends = (
        BodyPoint(CHASSIS, "spring_inner"),
        BodyPoint(ROCKER if has_rocker else mount, "spring_outer"),
    )
    return replace(layout, spring=ends)


def likeliest_layout(points: Collection[str]) -> str:
    """Return the name of the layout whose points differ least from these."""
    return min(LAYOUTS, key=lambda name: len(set(LAYOUTS[name].points) ^ set(points)))
