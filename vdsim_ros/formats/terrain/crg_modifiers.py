"""The modifiers of an OpenCRG road, which place and scale it."""

import cmath
import math
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.errors import InputError


def _check_curvature_scale(path: Path, pycrg: Any, dataset: Any) -> None:
    """Refuse a fractional SCALE_CURVATURE on headings that wrap around.

    The library scales the headings as they are written, with their jumps at half a turn.
    """
    scale = dataset.modifier_get_double(pycrg.MOD_SCALE_CURVATURE) or 0.0
    if scale % 1 and np.abs(np.diff(dataset.grid().phi)).max() > math.pi:
        raise InputError(
            f"{path}: its heading jumps by a full turn, which SCALE_CURVATURE would make a kink; "
            "remove that modifier, or write the headings without jumps"
        )


def _check_reference_point(path: Path, pycrg: Any, dataset: Any) -> None:
    """Refuse a reference point at which the library would use a wrong heading.

    On a straight road, and near any road's end, the library needs the header's end heading.
    """
    modifier = dataset.modifier_get_double
    first, last = dataset.u_range()
    fraction = modifier(pycrg.MOD_REF_POINT_U_FRAC) or 0.0
    u = modifier(pycrg.MOD_REF_POINT_U) or first + fraction * (last - first)
    if u <= first or dataset.create_contact_point().uv_to_pk(u, 0.0)[0]:
        return
    grid = dataset.grid()
    index = np.searchsorted(grid.u[:-1], u)
    step = complex(grid.x[index] - grid.x[index - 1], grid.y[index] - grid.y[index - 1])
    heading = cmath.phase(step)
    if abs(heading) > 1e-3:
        raise InputError(
            f"{path}: its modifiers place it by a point whose heading its header does not give; "
            f"add REFERENCE_LINE_END_PHI = {heading:.7f} to its $ROAD_CRG section"
        )


def apply_modifiers(path: Path, pycrg: Any, dataset: Any, keep_coordinates: bool) -> None:
    """Apply the file's $ROAD_CRG_MODS, or else the defaults, which move the road to the origin.

    With `keep_coordinates`, the defaults do not move the road.
    """
    _check_curvature_scale(path, pycrg, dataset)
    _check_reference_point(path, pycrg, dataset)
    placing = [getattr(pycrg, name) for name in dir(pycrg) if name.startswith("MOD_REF_POINT_")]
    # Values other than the defaults come from a file that this one names.
    placing_values = map(dataset.modifier_get_double, placing)
    file_places_it = dataset.header.modifiers is not None or any(placing_values)
    if keep_coordinates and not file_places_it:
        for modifier in placing:
            dataset.modifier_remove(modifier)
    dataset.modifiers_apply()
