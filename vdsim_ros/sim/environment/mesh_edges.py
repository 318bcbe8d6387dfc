"""How a mesh's triangles join: the turn of the normal at each edge, its creases and its rims."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.ground.mesh import BLEND, SKIRT
from vdsim_ros.physics.ground.relief import EDGE_BEND
from vdsim_ros.physics.jit.records import Floats

_CREASE = 0.7  # the cosine of the sharpest edge whose normals are blended
_LEAST_BEND = 0.02  # 1/m; no wheel is so large that less would be sharp for it
_ON_SIDE = 1e-6  # of the mesh's extent; a vertex that is so near to a side lies on that side


class Edges:
    """The edges of a mesh, each with the face on its other side.

    Edge 3·f + c is the one opposite corner c of face f. The mesh's middle must be at x = y = 0.
    """

    def __init__(self, vertices: Floats, faces: NDArray[np.int64]) -> None:
        self._vertices, self._faces = vertices, faces
        # Give equal vertices one number, since some formats repeat a vertex for every face.
        order = np.lexsort(vertices.T)
        welded_number = np.empty(len(vertices), np.int64)
        welded_number[order] = np.cumsum(np.r_[0, np.diff(vertices[order], axis=0).any(axis=1)])
        self._welded = welded_number[faces]

        # Pair the edges that have the same two ends. One without a partner is its own neighbour.
        one, other = self._welded[:, [1, 2, 0]], self._welded[:, [2, 0, 1]]
        keys = (np.minimum(one, other) * len(vertices) + np.maximum(one, other)).ravel()
        order = np.argsort(keys)
        shared = np.flatnonzero(np.diff(keys[order]) == 0)
        self._pairs = order[shared], order[shared + 1]
        self._neighbour = np.arange(len(keys))
        self._neighbour[self._pairs[0]], self._neighbour[self._pairs[1]] = self._pairs[::-1]

        a, b, c = (vertices[corner] for corner in faces.T)
        normals = np.cross(b - a, c - a)
        self._twice_area = np.maximum(np.linalg.norm(normals, axis=1), 1e-30)
        self._normals = normals / self._twice_area[:, None]
        sides = c - b, a - c, b - a
        self._lengths = np.stack([np.linalg.norm(side, axis=1) for side in sides], 1)

    def turns(self) -> Floats:
        """Return half the difference from each face's normal to each neighbour's.

        The result is indexed by face, axis and edge. It is zero at a crease and at a rim.
        """
        normals = self._normals
        normal, neighbours = normals[:, None], normals[self._neighbour // 3].reshape(-1, 3, 3)
        # This is negative if the neighbour is wound the other way.
        cosine = np.einsum("fi,fei->fe", normals, neighbours)[..., None]
        turns: Floats = (np.abs(cosine) > _CREASE) * (neighbours * np.sign(cosine) - normal) / 2
        return turns.transpose(0, 2, 1)

    def _ends(self, edges: NDArray[np.intp]) -> Floats:
        """Return the two ends of each of these edges, indexed by edge, end and axis."""
        face, corner = np.divmod(edges, 3)
        ends: Floats = self._vertices[self._faces[face[:, None], (corner[:, None] + [1, 2]) % 3]]
        return ends

    @cached_property
    def _open(self) -> NDArray[np.intp]:
        """Return the edges that have no other face beyond them. A duplicate face does not count."""
        opposite = self._welded.ravel()
        one, other = self._pairs
        joined = opposite[one] != opposite[other]
        has_neighbour = np.zeros(len(opposite), bool)
        has_neighbour[one[joined]] = has_neighbour[other[joined]] = True
        return np.flatnonzero(~has_neighbour)

    @cached_property
    def _outward(self) -> Floats:
        """Return each open edge's outward direction, or zero if it is on no side of the extent."""
        half = np.abs(self._vertices[:, :2]).max(axis=0) * (1 - _ON_SIDE)
        ends = self._ends(self._open)[..., :2]
        sides = (ends >= half).all(axis=1).astype(np.float32) - (ends <= -half).all(axis=1)
        outward: Floats = np.pad(sides, ((0, 0), (0, 1)))
        return outward

    def bends(self) -> tuple[Floats, Floats]:
        """Return both ends of each edge that bends the ground, and its curvature in 1/m.

        The curvature is the sine of the angle between the edge's faces, over the width in which
        their normals are blended.
        """
        one, other = self._pairs
        normals = self._normals
        widths = np.minimum(self._twice_area[:, None] / self._lengths / 3, BLEND).ravel()
        sines = np.linalg.norm(np.cross(normals[one // 3], normals[other // 3]), axis=1)
        bends = np.zeros(len(widths), np.float32)
        bends[one] = sines / np.minimum(widths[one], widths[other])
        apart = self._apart_from_the_rest()
        if apart.any():  # a separate part may pass through the rest at any angle
            tilt = np.repeat(np.linalg.norm(normals[:, :2], axis=1) * apart, 3)
            bends = np.maximum(bends, tilt / BLEND)
        rims, outward = self._open, self._outward
        to_skirt = np.abs(np.sum(normals[rims // 3] * outward, axis=1)) / BLEND
        bends[rims] = np.maximum(bends[rims], np.where(outward.any(axis=1), to_skirt, EDGE_BEND))
        bending = np.flatnonzero(bends > _LEAST_BEND)
        return self._ends(bending), np.minimum(bends[bending], EDGE_BEND)

    def _apart_from_the_rest(self) -> NDArray[np.bool_]:
        """Tell for each face whether no edges join it to the part that has the greatest area."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        one, other = (edges // 3 for edges in self._pairs)
        joins = coo_array((np.ones(len(one), bool), (one, other)), shape=[len(self._faces)] * 2)
        part = connected_components(joins, directed=False)[1]
        apart: NDArray[np.bool_] = part != np.bincount(part, self._twice_area).argmax()
        return apart

    def skirt(self) -> Floats:
        """Return the corners of the triangles by which the border continues beyond the extent."""
        on_side = self._outward.any(axis=1)
        ends, outward = self._ends(self._open[on_side]), SKIRT * self._outward[on_side]
        half = np.abs(self._vertices[:, :2]).max(axis=0) * (1 - _ON_SIDE)
        corners = self._vertices[(np.abs(self._vertices[:, :2]) >= half).all(axis=1)]
        along_x, along_y = (SKIRT * np.sign(corners) * axis for axis in np.eye(3)[:2])
        a, b = np.vstack([ends[:, 0], corners]), np.vstack([ends[:, 1], corners + along_x])
        beyond = np.vstack([outward, along_y])
        halves = np.stack([a, b, b + beyond], axis=1), np.stack([a, b + beyond, a + beyond], axis=1)
        return np.vstack(halves).astype(np.float32)
