"""The coordinates in which a plan is drawn, and the plan as `Page.plan` takes it.

A plan is an SVG element whose unit is a centimetre, with y down. Its origin is near what it shows,
because browsers draw in single precision and a map's coordinates may be millions of metres.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.runs.charts.chart import Plane

UNITS_PER_METRE = 100
PLAN_WIDTH = 1080
"""The width in pixels of a plan on a page of full width."""


class PlanSheet(NamedTuple):
    """The conversion from the map to a plan, whose origin is at x + iy in the map."""

    origin: complex

    def units(self, points: ArrayLike) -> Plane:
        """Return where points of the map, given as x + iy, are in the plan."""
        return np.asarray(np.conj(np.asarray(points) - self.origin) * UNITS_PER_METRE)

    def path(self, points: Plane) -> str:
        """Return the SVG path data of a line through these points of the map."""
        whole = self.units(points).round()
        steps = np.diff(whole, prepend=0).view(float).astype(int).tolist()
        return f"M{steps[0]} {steps[1]}l" + " ".join(map(str, steps[2:] or [0, 0]))


class PlanControls(NamedTuple):
    """What the controls of a plan that plays show when the page opens."""

    frame: int
    frames: int
    clock: str
    readings: Sequence[tuple[str, str]]
    """Each is a heading and its present value, for the vehicle that is followed."""
    vehicles: Mapping[int, str]
    """These are the names of the vehicles that can be followed, by their numbers in the plan."""
    followed: int
    jumps: Sequence[tuple[int, str]]
    """Each is the number of a frame that is worth seeing, and its name."""


@dataclass(frozen=True)
class ZoomablePlan:
    """A drawing from above, and the part of it that shows when the page opens."""

    sheet: PlanSheet
    elements: str
    """This is SVG, in which any text of a user's is escaped already."""
    middle: complex
    """The point of the map that is in the middle of the view."""
    metres_across: float
    """The width of the view."""
    height: int
    """The height of the view in pixels."""
    controls: PlanControls | None = None
    """A plan without these does not play."""
    playback: Mapping[str, Any] = field(default_factory=dict)
    """The frames that `plan.js` plays."""

    @property
    def pixel(self) -> float:
        """The size of a pixel in the plan's units."""
        return self.metres_across * UNITS_PER_METRE / PLAN_WIDTH

    @property
    def view_box(self) -> str:
        """The SVG attribute that selects the view."""
        size = self.pixel * complex(PLAN_WIDTH, self.height)
        corner = complex(self.sheet.units(self.middle)) - size / 2
        return f"{corner.real:.1f} {corner.imag:.1f} {size.real:.1f} {size.imag:.1f}"
