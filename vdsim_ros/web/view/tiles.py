"""A heightmap or a mesh as square tiles, which a page asks for: small ones near what it shows."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from vdsim_ros.physics.jit.records import Doubles, Floats
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.topics.rviz import geometry

_CELLS = 32  # along a side of a sampled tile
_MOST_FACES = 20_000  # of a mesh in one tile; with more, its highest storey is sampled
_WIDEST = 6  # wheelbases along the smallest tile at most, so that the paint on it is sharp
_SKIRT = 0.05  # of a tile's side; its rim hangs down so far, to close the gap to a coarser tile


def is_tiled(terrain: Terrain) -> bool:
    """Tell whether the terrain is drawn as tiles."""
    return bool(terrain.grid or terrain.mesh)


def tiling(
    terrain: Terrain, starts: Sequence[tuple[float, float]], wheelbase: float
) -> dict[str, float]:
    """Return the corner and the side of the largest tile, and the side of the smallest."""
    places = np.vstack([np.transpose(terrain.extent or ()), starts])
    finest = _WIDEST * wheelbase
    if terrain.grid:  # two samples to a cell follow the kernel's spline
        finest = float(np.clip(_CELLS / 2 * terrain.grid.window.resolution, wheelbase, finest))
    # The kernel lets a heightmap's edges go on beyond it, so the tiles do too.
    side = finest * 2 ** np.ceil(np.log2(max(2 * np.ptp(places, axis=0).max() / finest, 1)))
    x, y = (places.min(axis=0) + places.max(axis=0) - side) / 2
    return {"x": float(x), "y": float(y), "side": float(side), "finest": finest}


class GroundTiles:
    """The maker of one terrain's tiles."""

    def __init__(self, terrain: Terrain) -> None:
        self._terrain = terrain
        if mesh := terrain.mesh:
            corners = mesh.vertices[:, :2].T[:, mesh.faces]
            self._lows, self._highs = corners.min(axis=2), corners.max(axis=2)
            heights: Doubles | Floats = mesh.vertices[:, 2]
        elif terrain.grid:
            heights = terrain.grid.heights
        self._span = float(np.nanmin(heights)), float(np.nanmax(heights))

    def tile(self, x: float, y: float, side: float) -> dict[str, Any]:
        """Return the triangles of the square with this corner, relative to that corner.

        A mesh's own triangles may reach beyond the square.
        """
        points, faces = self._of_mesh(x, y, side) or self._sampled(x, y, side)
        friction = self._terrain.sample(*points[:, :2].T)[1]
        slippery = np.nan_to_num(1 - friction / max(self._terrain.spec.mu, 1e-9)).clip(0, 1)
        faces = faces[np.isfinite(points[:, 2][faces]).all(axis=1)]
        points = np.nan_to_num(points, nan=self._span[0])
        # One more face, from the lowest ground to the highest, gives all tiles the same colours.
        scale = [[x, y, height] for height in self._span]
        heights = np.vstack([scale, points])
        colors = geometry.colored_surface(heights, np.array([[0, 1, 1]]), np.r_[0, 0, slippery])[2]
        return {
            "points": (points - [x, y, 0]).round(4).ravel().tolist(),
            "faces": faces.ravel().tolist(),
            "colors": colors[2:].clip(0, 1).round(3).ravel().tolist(),
        }

    def _of_mesh(self, x: float, y: float, side: float) -> tuple[Doubles, Any] | None:
        """Return a mesh's triangles that touch a square, with all storeys, if they are few."""
        if not (mesh := self._terrain.mesh):
            return None
        corner = np.array([[x], [y]])
        touching = ((self._lows <= corner + side) & (self._highs >= corner)).all(axis=0)
        if np.count_nonzero(touching) > _MOST_FACES:
            return None
        used, faces = np.unique(mesh.faces[touching], return_inverse=True)
        return mesh.vertices[used], faces.reshape(-1, 3)

    def _sampled(self, x: float, y: float, side: float) -> tuple[Doubles, Any]:
        """Return a grid of the heights that the kernel finds, with a skirt around it."""
        along = np.pad(np.linspace(0, side, _CELLS + 1), 1, mode="edge")
        east, north = np.meshgrid(x + along, y + along)
        heights = self._terrain.sample(east, north)[0] - _SKIRT * side
        heights[1:-1, 1:-1] += _SKIRT * side
        return np.dstack([east, north, heights]).reshape(-1, 3), geometry.quads(heights.shape)


@lru_cache(maxsize=1)
def tiles_of(terrain: Terrain) -> GroundTiles:
    """Return the maker of a terrain's tiles, which is kept for the terrain that is shown."""
    return GroundTiles(terrain)
