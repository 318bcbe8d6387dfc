"""A road map's lanes in words."""

import math
from collections.abc import Sequence

import numpy as np

from vdsim_ros.formats.roads.road_map import MapLane, RoadMap

_KMH = 3.6  # per m/s


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as `1 road` or `2 roads`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def lane_label(lane: MapLane) -> str:
    """Return a lanelet's id, or a road's id and a lane's with a colon between them."""
    return lane.road if lane.number is None else f"{lane.road}:{lane.number}"


def plan_length(lane: MapLane) -> float:
    """Return the length of a lane's centre in metres, as seen from above."""
    return float(np.hypot(*np.diff(lane.centre[:, :2], axis=0).T).sum())


def describe_map(road_map: RoadMap) -> str:
    """Return a few words on the kind and the size of a map."""
    lanes = [lane for lane in road_map.lanes if not lane.is_reverse]
    roads = len({lane.road for lane in lanes})
    kilometres = sum(plan_length(lane) for lane in lanes if lane.drivable) / 1000
    driving = f"{kilometres:.3g} km" if kilometres < 100 else f"{kilometres:.0f} km"
    if lanes[0].number is None:
        return f"Lanelet2 map of {counted(roads, 'lanelet')} with {driving} to drive on"
    return f"OpenDRIVE map of {counted(roads, 'road')} with {driving} of lanes to drive on"


def _speed_limits(lane: MapLane) -> str:
    """Return the limits in the order in which traffic meets them."""
    limits = lane.speed_limit[:-1]
    changes = limits[np.r_[True, limits[1:] != limits[:-1]]].tolist()
    words = (
        f"{each:.3g} m/s ({each * _KMH:.3g} km/h)" if math.isfinite(each) else "none"
        for each in changes
    )
    return ", then ".join(words)


def _successors(lane: MapLane, lanes: Sequence[MapLane]) -> str:
    labels = (lane_label(lanes[index]) for index in lane.successors)
    return " ".join(dict.fromkeys(labels)) or "-"


def _order(lane: MapLane) -> tuple[int, str, float, int, bool]:
    """Order by the road's id as a number, then by lane section, and then from left to right."""
    return len(lane.road), lane.road, float(lane.s.min()), -(lane.number or 0), lane.is_reverse


def lane_table(road_map: RoadMap) -> list[tuple[str, ...]]:
    """Return a header, and a row for each lane section's lane and each direction of its traffic."""
    lanes = road_map.lanes
    rows = [
        {
            **(
                {"Lanelet": lane.road}
                if lane.number is None
                else {"Road": lane.road, "Lane": str(lane.number)}
            ),
            "Type": lane.type,
            "Traffic": "with s" if lane.s[-1] > lane.s[0] else "against s",
            # Rounding inward gives values that a scene's `start` accepts.
            "s from": f"{math.ceil(lane.s.min() * 100 - 0.05) / 100:.2f}",
            "s to": f"{math.floor(lane.s.max() * 100 + 0.05) / 100:.2f}",
            "Speed limit": _speed_limits(lane),
            **({} if lane.number is None else {"Junction": lane.junction or "-"}),
            "Leads to": _successors(lane, lanes),
        }
        for lane in sorted(lanes, key=_order)
    ]
    return [tuple(rows[0]), *(tuple(row.values()) for row in rows)]
