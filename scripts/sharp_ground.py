"""Steps, ridges, grooves, half-rounds, posts, holes and cobbles, as each kind of terrain."""

from pathlib import Path

import numpy as np

KINDS = ("ramp", "heightmap", "mesh", "crg")
SHAPES = ("step", "ridge", "groove", "half-round")


def profile(shape, size, width, start=0.0):
    """Return the corners of a shape across the road, as rows of x and z."""
    if shape == "half-round":
        turn = np.linspace(0, np.pi, 25)
        corners = size * np.column_stack([1 - np.cos(turn), np.sin(turn)])
    elif shape == "step":
        corners = np.array([[0, 0], [0, size]])
    else:
        top = size if shape == "ridge" else -size
        corners = np.array([[0, 0], [0, top], [width, top], [width, 0]])
    return corners + np.array([start, 0.0])


def as_ramp(shape, size, width, start=0.0):
    """Return a shape as a ramp's keys. A half-round becomes a rise, a lip and a drop."""
    length, lip = {"step": (1e-3, 1e3), "half-round": (size, size)}.get(shape, (1e-3, width))
    height = -size if shape == "groove" else size
    return {
        "type": "ramp",
        "start": start,
        "length": max(length, 1e-3),
        "height": height,
        "lip": lip,
    }


def as_mesh(name, corners, reach):
    """Write a profile as a strip that extends `reach` beyond its ends and to each side."""
    corners = np.vstack([corners[0] - [reach, 0], corners, corners[-1] + [reach, 0]])
    lines = [f"v {x} {y} {z}" for x, z in corners for y in (-reach, reach)]
    lines += [f"f {n} {n + 2} {n + 3} {n + 1}" for n in range(1, 2 * len(corners) - 1, 2)]
    Path(f"{name}.obj").write_text("\n".join(lines) + "\n")
    return {"type": "mesh", "file": f"{name}.obj"}


def grid_as_mesh(name, heights, spacing):
    """Write heights as triangles around the origin. NaN is a hole."""
    rows, columns = heights.shape
    lines = [
        f"v {(i - columns / 2) * spacing} {(j - rows / 2) * spacing} {np.nan_to_num(z)}"
        for (j, i), z in np.ndenumerate(heights)
    ]
    for (j, i), z in np.ndenumerate(heights[:-1, :-1]):
        if not np.isnan(z):
            a, b = j * columns + i + 1, (j + 1) * columns + i + 1
            lines += [f"f {a} {a + 1} {b + 1}", f"f {a} {b + 1} {b}"]
    Path(f"{name}.obj").write_text("\n".join(lines) + "\n")
    return {"type": "mesh", "file": f"{name}.obj"}


def as_heightmap(name, heights, spacing):
    """Write heights as a .npy file, and return the terrain's keys."""
    np.save(f"{name}.npy", heights)
    return {"type": "heightmap", "file": f"{name}.npy", "resolution": spacing}


def as_crg(name, heights, spacing, half_width):
    """Write three rows of heights as a straight road along x, whose middle is at the origin."""
    length = (heights.shape[1] - 1) * spacing
    keys = {"start_u": 0, "end_u": length, "increment": spacing, "start_x": -length / 2}
    lines = ["$ROAD_CRG", *(f"reference_line_{key} = {value:.8f}" for key, value in keys.items())]
    sides = {"right": -half_width, "left": half_width, "increment": half_width}
    lines += [f"long_section_v_{key} = {value}" for key, value in sides.items()]
    lines += ["$", "$KD_DEFINITION", "#:LRFI", *(f"D:long section {n},m" for n in (1, 2, 3))]
    lines += ["$", "$" * 72, *("".join(f"{z:10.6f}" for z in across) for across in heights.T)]
    Path(f"{name}.crg").write_text("\n".join(lines) + "\n")
    return {"type": "crg", "file": f"{name}.crg", "keep_coordinates": True}


def cell_middles(reach, spacing):
    """Return the centres of the cells within `reach` of 0, which lies between two cells."""
    count = round(reach / spacing)
    return (np.arange(-count, count) + 0.5) * spacing


def across_the_road(kind, shape, size, width=0.2, spacing=0.01, name="ground"):
    """Return the keys of a terrain with one shape, which begins at x = 0."""
    if kind == "ramp":
        return as_ramp(shape, size, width)
    corners = profile(shape, size, width)
    if kind == "mesh":
        return as_mesh(name, corners, 4.0)
    heights = np.tile(np.interp(cell_middles(1.5, spacing), *corners.T), (3, 1))
    if kind == "crg":
        return as_crg(name, heights, spacing, 9.0)
    return as_heightmap(name, heights, spacing)


def cobbles(length, width, spacing=0.01, seed=0):
    """Return heights of domed setts of 14 by 11 cm, uneven by 2 cm, with joints 2 cm wide."""
    random = np.random.default_rng(seed)
    x, y = np.meshgrid(*(np.arange(round(each / spacing)) * spacing for each in (length, width)))
    row, along = np.divmod(x, 0.14)
    column, across = np.divmod(y + 0.05 * row, 0.11)
    levels = random.uniform(-0.01, 0.01, (int(row.max()) + 1, int(column.max()) + 1))
    dome = -0.008 * (((along - 0.08) / 0.06) ** 2 + ((across - 0.065) / 0.045) ** 2)
    setts = levels[row.astype(int), column.astype(int)] + dome
    joints = (along < 0.02) | (across < 0.02)
    return (np.where(joints, -0.03, setts) + random.normal(0, 3e-4, x.shape)).astype(np.float32)
