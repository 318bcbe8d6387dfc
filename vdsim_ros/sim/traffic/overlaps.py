"""The distance between outlines, and the check that nothing overlaps at the start of a scene."""

from collections.abc import Sequence

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import (
    CLASS,
    COLUMNS,
    HALF_LENGTH,
    HALF_WIDTH,
    MIDDLE,
    X,
    Y,
    Z,
)
from vdsim_ros.physics.traffic.nearby import SEPARATE_PAIRS
from vdsim_ros.sim.environment.obstacles import OBJECT_CLASSES

_TOUCHING = 1e-3  # m; outlines that overlap by less are taken to touch


def separations(one: Doubles, other: Doubles) -> Doubles:
    """Return the distance between the outlines of each pair of rows of the object table.

    Those of `one` must be rectangles.
    """
    distances = np.empty(len(one))
    SEPARATE_PAIRS.load()(np.stack([one, other], axis=1).reshape(-1, COLUMNS), distances)
    return distances


def refuse_overlaps(
    rows: Doubles, places: Sequence[tuple[str, str]], apart: int, checked: int
) -> None:
    """Raise an `InputError` if a row that moves overlaps another row of the object table.

    `places` has the name, and the file and line, of each row that moves; those come first. The
    first `apart` rows may overlap each other, and so may all after the first `checked`.
    """
    moving = len(places)
    reach = np.abs(rows[:, MIDDLE]) + np.hypot(rows[:, HALF_LENGTH], rows[:, HALF_WIDTH])
    shrunk = rows.copy()
    shrunk[:moving, [HALF_LENGTH, HALF_WIDTH]] -= _TOUCHING
    for index, (name, where) in enumerate(places):
        near = np.abs(rows[:, X] - rows[index, X]) < reach + reach[index]
        near[index:moving], near[: apart if index < apart else 0] = False, False
        near[checked if index >= checked else len(near) :] = False
        near[near] = np.abs(rows[near, Y] - rows[index, Y]) < reach[near] + reach[index]
        if not len(others := np.flatnonzero(near)):
            continue
        candidates = shrunk[others]
        candidates[others >= moving, Z] = rows[index, Z]  # cones and boxes are on every storey
        own = np.broadcast_to(shrunk[index], candidates.shape)
        for other in others[separations(own, candidates) == 0].tolist():
            kind = OBJECT_CLASSES[int(rows[other, CLASS])].replace("_", " ")
            what = f"the {kind} at ({rows[other, X]:g}, {rows[other, Y]:g})"
            what = "{}, of {}".format(*places[other]) if other < moving else what
            raise InputError(f"{where}: {name} starts overlapping {what}")
