"""The shapes of actors for rviz and for the web page, and the message that shows them in rviz.

An actor fills its box, except that the upper front edge is cut off by a dark windscreen or face.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from vdsim_ros.message_fields import xyz
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import (
    CLASS,
    HALF_LENGTH,
    HALF_WIDTH,
    HEIGHT,
    MIDDLE,
    YAW,
    X,
    Y,
    Z,
)
from vdsim_ros.sim.environment.obstacles import OBJECT_CLASSES
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.objects import ObjectTable
from vdsim_ros.sim.world import World
from vdsim_ros.topics.encoding import Message, Template, slot
from vdsim_ros.topics.graph import ACTOR_MARKERS, MAP
from vdsim_ros.topics.markers import DELETE, TEXT, marker
from vdsim_ros.topics.rviz.starts import start_places
from vdsim_ros.topics.rviz.triangle_lists import (
    TriangleCorners,
    origin_near,
    triangle_list,
    with_corners,
)

MOST_NAMED = 20
"""Actors' names are shown while there are no more actors than this."""
FRONT_COLOR = (0.08, 0.1, 0.14)
_HEADROOM = 1.5  # m above an actor's origin, below which its own storey of the ground is found
_STEEPEST = 2.5  # a greater slope is taken for an edge, such as a bridge's


class Look(NamedTuple):
    """How one kind of actor is drawn."""

    color: tuple[float, float, float]
    nose: float
    """The share of the height at which the windscreen begins."""
    roof: float
    """The share of the length that has the full height."""


LOOKS = {
    "car": Look((0.25, 0.55, 0.95), 0.5, 0.62),
    "van": Look((0.2, 0.75, 0.7), 0.45, 0.8),
    "truck": Look((0.95, 0.55, 0.15), 0.45, 0.92),
    "bus": Look((0.95, 0.82, 0.2), 0.35, 0.96),
    "motorcycle": Look((0.65, 0.45, 0.95), 0.5, 0.55),
    "bicycle": Look((0.5, 0.85, 0.3), 0.55, 0.55),
    "pedestrian": Look((1.0, 0.35, 0.6), 0.8, 0.6),
    "object": Look((0.7, 0.7, 0.72), 0.85, 0.85),
}
WINDSCREEN = 2
"""The first so many triangles of a `unit_shape` are its windscreen."""


@cache
def unit_shape(kind: str) -> Doubles:
    """Return a kind's triangles, in a box from -1 to 1 along x and y, and from 0 to 1 along z."""
    look = LOOKS[kind]
    side = [(1, 0), (1, look.nose), (2 * look.roof - 1, 1), (-1, 1), (-1, 0)]
    left, right = (np.array([(x, y, z) for x, z in side], float) for y in (1, -1))
    across = [
        triangle
        for at in (1, 0, 2, 3)  # the windscreen, the nose, the roof and the back
        for triangle in (
            (right[at], left[at], left[at + 1]),
            (right[at], left[at + 1], right[at + 1]),
        )
    ]
    fan = np.array([[0, 1, 2], [0, 2, 3], [0, 3, 4]])
    return np.vstack([across, right[fan], left[fan[:, ::-1]]])


def ground_axes(terrain: Terrain, poses: Doubles, half_sizes: Doubles) -> Doubles:
    """Return the forward, left and upward unit vectors of boxes that stand on the ground.

    `poses` has rows of x, y, z and yaw, and `half_sizes` has rows of half a length and width.
    """
    x, y, z, yaw = poses.T
    forward = np.exp(1j * yaw)
    directions = np.column_stack([forward, 1j * forward])  # in plan view, as x + iy
    reach = half_sizes / 2
    probes = (x + 1j * y)[:, None] + np.multiply.outer([1, -1], reach * directions)
    ahead, behind = terrain.sample(probes.real, probes.imag, z[:, None] + _HEADROOM)[0]
    slopes = (ahead - behind) / (2 * reach)
    slopes = np.where(np.abs(slopes) < _STEEPEST, slopes, 0.0)  # a hole's slope is NaN
    along, across = np.stack([directions.real, directions.imag, slopes], axis=-1).swapaxes(0, 1)
    up = np.cross(along, across)
    axes = np.stack([along, np.cross(up, along), up], axis=1)
    return np.asarray(axes / np.linalg.norm(axes, axis=2, keepdims=True))


class ActorMarkers:
    """The encoder of a world's /actor_markers.

    Each message stands alone, so a viewer may miss any. It has one marker for all actors of a kind,
    and deletes every marker that an earlier message had and that is no longer needed.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._origin = origin_near(*start_places(world.environment, [*world.cars.values()])[0])
        self._ever_sent: dict[tuple[str, int], None] = {}
        self._contents: tuple[list[str], list[str], list[float]] | None = None
        self._template: Template

    def _markers(self, kinds: list[str], names: list[str], sizes: list[float]) -> list[Message]:
        """Return a template's markers. Its values are the positions of the names."""
        colors = {kind: LOOKS[kind].color for kind in kinds}
        colors |= {"fronts": FRONT_COLOR} if kinds else {}
        drawn = [triangle_list(name, 0, color, self._origin) for name, color in colors.items()]
        for number, (name, size) in enumerate(zip(names, sizes, strict=True)):
            position = xyz(*(slot(3 * number + axis) for axis in range(3)))
            label = {"pose": {"position": position}, "scale": {"z": size}, "text": name}
            drawn.append(marker("names", number, TEXT, MAP, (1, 1, 1), **label))
        needed = dict.fromkeys((each["ns"], each["id"]) for each in drawn)
        self._ever_sent |= needed
        gone = [each for each in self._ever_sent if each not in needed]
        removal = {"header": {"frame_id": MAP}, "action": DELETE}
        return [*drawn, *(removal | {"ns": namespace, "id": number} for namespace, number in gone)]

    def message(self, objects: ObjectTable) -> bytes:
        """Return the actors in the world's present object table as an encoded MarkerArray."""
        first = len(objects.names) - len(self._world.actors.present)
        rows, names = objects.moving[first:], list(objects.names[first:])
        axes = ground_axes(
            self._world.terrain, rows[:, [X, Y, Z, YAW]], rows[:, [HALF_LENGTH, HALF_WIDTH]]
        )
        centers = rows[:, [X, Y, Z]] + rows[:, [MIDDLE]] * axes[:, 0]
        boxes = rows[:, [HALF_LENGTH, HALF_WIDTH, HEIGHT], None] * axes
        shapes = {}
        for index in np.unique(rows[:, CLASS]):
            own, kind = rows[:, CLASS] == index, OBJECT_CLASSES[int(index)]
            corners = unit_shape(kind).reshape(-1, 3) @ boxes[own]
            shapes[kind] = corners + (centers[own] - self._origin)[:, None]
        named = slice(len(rows) if len(rows) <= MOST_NAMED else 0)
        sizes = _text_heights(rows[named, HEIGHT])
        contents = list(shapes), names[named], sizes.tolist()
        if contents != self._contents:
            markers = self._markers(*contents)
            self._contents = contents
            self._template = Template(ACTOR_MARKERS.type, {"markers": markers})
        labels = centers[named] + boxes[named, 2] + np.outer(sizes, [0, 0, 1])
        return with_corners(self._template.fill(labels.ravel(), 0), _lists(list(shapes.values())))


def _text_heights(heights: Doubles) -> Doubles:
    """Return the heights of the names of actors that are so many metres high."""
    return np.asarray(np.clip(0.45 * heights, 0.05, 0.8))


def _lists(shapes: Sequence[Doubles]) -> list[TriangleCorners]:
    """Return each kind's corners without the windscreens, and then all windscreens."""
    bodies = [TriangleCorners(each[:, 3 * WINDSCREEN :]) for each in shapes]
    fronts = [each[:, : 3 * WINDSCREEN] for each in shapes]
    return [*bodies, TriangleCorners(np.vstack(fronts))] if shapes else []
