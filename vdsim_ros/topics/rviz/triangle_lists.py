"""Markers of many triangles, whose arrays go into an encoded message without a step for each point.

Such a marker is encoded with one placeholder point, which is then replaced. CDR aligns doubles to
eight bytes. A point has 24 and a colour 16, so all that follows stays aligned.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vdsim_ros.message_fields import xyz
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.topics.encoding import Message
from vdsim_ros.topics.graph import MAP
from vdsim_ros.topics.markers import TRIANGLES, marker

_PLACEHOLDER = -1.2345678e300
_POINT = np.full(3, _PLACEHOLDER, "<f8").tobytes()
_COUNT = 4  # bytes before the items of a sequence
_ORIGIN_STEP = 1000  # m


class TriangleCorners(NamedTuple):
    """The corners of one marker's triangles, relative to its origin."""

    points: Doubles
    colors: Doubles = np.zeros((0, 4))
    """A marker without a red, green, blue and opacity for each corner is lit by rviz."""


def origin_near(x: float, y: float) -> Doubles:
    """Return a round point near a place. rviz keeps a marker's points in single precision."""
    return np.array([round(axis / _ORIGIN_STEP) * _ORIGIN_STEP for axis in (x, y, 0)], float)


def triangle_list(namespace: str, number: int, color: Sequence[float], origin: Doubles) -> Message:
    """Return a marker at `origin` in the map, whose triangles `with_corners` is to fill in."""
    fields = {"pose": {"position": xyz(*origin.tolist())}, "scale": xyz(1, 1, 1)}
    point = xyz(_PLACEHOLDER, _PLACEHOLDER, _PLACEHOLDER)
    return marker(namespace, number, TRIANGLES, MAP, color, points=[point], **fields)


def _count(items: Doubles, width: int) -> bytes:
    return (items.size // width).to_bytes(_COUNT, "little")


def with_corners(encoded: bytes, lists: Sequence[TriangleCorners]) -> bytes:
    """Return an encoded MarkerArray, with the corners of each `triangle_list` in it filled in."""
    pieces = encoded.split(_POINT)
    done, before = [], pieces[0]
    for (points, colors), after in zip(lists, pieces[1:], strict=True):
        padding = bytes(_COUNT if before.endswith(bytes(_COUNT)) else 0)  # the count there is 1
        done += [before[: -_COUNT - len(padding)], _count(points, 3), padding]
        done += [points.astype("<f8").tobytes(), _count(colors, 4), colors.astype("<f4").tobytes()]
        before = after[_COUNT:]
    return b"".join([*done, before])
