"""A road map as lanes, which is the same for every file format.

Positions are in metres in the map's frame, with z up. Left and right are as a driver in that lane
sees them.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

NO_LANE = -1
"""This stands in place of a lane's index where there is no lane."""
MOST_BYTES = 100 * 2**20
MOST_LANE_METRES = 1_000_000.0
"""The greatest total length of a map's lanes, of all types."""
MOST_EXTENT = 200_000.0
"""The greatest size of a map from west to east or from south to north, in metres."""
LONGEST_SPAN = 2.0
"""The greatest distance in metres of `s` between two cross-sections of a lane."""


@dataclass(frozen=True, eq=False)
class MapLane:
    """One lane of an OpenDRIVE lane section, or one lanelet, as a series of cross-sections.

    Each array has a row for each cross-section. There are at least two, in the order in which
    traffic passes them, and no two centres coincide. Between two of them, the centre is the cubic
    Hermite curve of `centre` and `tangent`, and the width is linear.

    A lane that is driven both ways is two of these. The second has `is_reverse` set.
    """

    road: str
    """The id of the OpenDRIVE road, or of the lanelet."""
    number: int | None
    """The OpenDRIVE lane's id, or None for a lanelet."""
    type: str
    """The file's own word for the lane's use, such as `driving` or `walkway`."""
    s: Array
    """The file's coordinate along the road or lanelet. It falls if traffic runs against it."""
    centre: Array
    """Rows of x, y and z, midway between the lane's borders."""
    tangent: Array
    """Rows of the unit vector along the centre line, in the direction of the traffic."""
    across: Array
    """Rows of the unit vector from the centre toward the left border, in the road's surface."""
    width: Array
    """The distance between the borders along `across`. It may be 0."""
    friction: Array
    """The factor on the tires' friction, from this cross-section until the next."""
    speed_limit: Array
    """The limit in m/s from this cross-section until the next, or infinity."""
    drivable: bool
    """Whether motor traffic runs along the lane, so that routes may use it."""
    carriageway: bool
    """Whether a wheel on the lane is on the road. That includes shoulders and parking lanes."""
    successors: tuple[int, ...] = ()
    """The indices of the lanes into which traffic goes on from this one's end."""
    left: int = NO_LANE
    """The index of the lane that lies directly to the left, whichever way its traffic runs."""
    right: int = NO_LANE
    left_opposes: bool = False
    """Whether the traffic of the `left` lane runs the other way."""
    right_opposes: bool = False
    junction: str | None = None
    """The id of the OpenDRIVE junction that the lane is part of."""
    is_reverse: bool = False
    """Whether this is the second direction of a lane that is driven both ways."""
    line: int = 0
    """The line of the file at which the lane is defined."""
    t: Array | None = None
    """How far the centre is to the left of an OpenDRIVE road's reference line."""

    @property
    def name(self) -> str:
        """The lane as messages name it, such as `road 3, lane -1` or `lanelet 15`."""
        if self.number is None:
            return f"lanelet {self.road}"
        return f"road {self.road}, lane {self.number}"


@dataclass(frozen=True, eq=False)
class RoadMark:
    """One painted line. A double line is two of these."""

    points: Array
    """Rows of x, y and z along the middle of the line."""
    width: float
    colour: Literal["white", "yellow", "blue", "green", "red", "orange"] = "white"
    dash: float = 0.0
    """The length of each dash in metres, or 0 for a solid line. The line begins with a dash."""
    space: float = 0.0
    """The length of each space between two dashes."""


@dataclass(frozen=True, eq=False)
class RoadMap:
    """The lanes and the road marks of one file. Lanes refer to each other by index in `lanes`."""

    path: Path
    lanes: tuple[MapLane, ...]
    marks: tuple[RoadMark, ...] = field(default=())
    warning: str | None = None
    """One message about all that was mended or ignored in the file, if anything was."""
