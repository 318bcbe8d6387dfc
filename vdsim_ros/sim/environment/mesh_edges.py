"""How a mesh's triangles join: the turn of the normal at each edge, its creases and its rims."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.ground.mesh import BLEND, SKIRT
from vdsim_ros.physics.ground.relief import EDGE_BEND
from vdsim_ros.physics.jit.records import Floats

_CREASE = 0.7  # the cosine of the sharpest edge whose normals are blended
_LEAST_BEND = 0.02  # 1/m; no wheel is so large that less would be sharp for it
_ON_SIDE = 1e-6  # of the mesh's extent


class Edges:
    """Edge 3·f + c is the one opposite corner c of face f. The mesh's middle is at x = y = 0."""

    def __init__(self, vertices: Floats, faces: NDArray[np.int64]) -> None:
        self._vertices, self._faces = vertices, faces
        order = np.lexsort(vertices.T)  # some formats repeat a vertex for every face
        same = np.empty(len(vertices), np.int64)
        same[order] = np.cumsum(np.r_[0, np.diff(vertices[order], axis=0).any(axis=1)])
        self._welded = same[faces]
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
        self._lengths = np.stack(
            [np.linalg.norm(each, axis=1) for each in (c - b, a - c, b - a)], 1
        )

    def turns(self) -> Floats:
        """Return by face, axis and edge half the way from the face's normal to its neighbour's."""
        normals = self._normals
        own, theirs = normals[:, None], normals[self._neighbour // 3].reshape(-1, 3, 3)
        alike = np.einsum("fi,fei->fe", normals, theirs)[..., None]  # negative if wound otherwise
        turns: Floats = (np.abs(alike) > _CREASE) * (theirs * np.sign(alike) - own) / 2
        return turns.transpose(0, 2, 1)

    def _ends(self, edges: NDArray[np.intp]) -> Floats:
        face, corner = np.divmod(edges, 3)
        ends: Floats = self._vertices[self._faces[face[:, None], (corner[:, None] + [1, 2]) % 3]]
        return ends

    @cached_property
    def _open(self) -> NDArray[np.intp]:
        """The edges at which the mesh does not go on, though a face may be there twice."""
        opposite, (one, other) = self._welded.ravel(), self._pairs
        joined, goes_on = opposite[one] != opposite[other], np.zeros(len(opposite), bool)
        goes_on[one[joined]] = goes_on[other[joined]] = True
        return np.flatnonzero(~goes_on)

    @cached_property
    def _outward(self) -> Floats:
        """For each open edge on a side of the mesh's extent the direction beyond it, else zero."""
        half = np.abs(self._vertices[:, :2]).max(axis=0) * (1 - _ON_SIDE)
        ends = self._ends(self._open)[..., :2]
        sides = (ends >= half).all(axis=1).astype(np.float32) - (ends <= -half).all(axis=1)
        outward: Floats = np.pad(sides, ((0, 0), (0, 1)))
        return outward

    def bends(self) -> tuple[Floats, Floats]:
        """Return both ends of each edge that bends the ground, and by how much in 1/m.

        That is the angle between its faces over the width in which their normals are blended.
        """
        (one, other), normals = self._pairs, self._normals
        widths = np.minimum(self._twice_area[:, None] / self._lengths / 3, BLEND).ravel()
        sines = np.linalg.norm(np.cross(normals[one // 3], normals[other // 3]), axis=1)
        bends = np.zeros(len(widths), np.float32)
        bends[one] = sines / np.minimum(widths[one], widths[other])
        if (
            apart := self._apart_from_the_rest()
        ).any():  # it may pass through the rest at any angle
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

        one, other = (each // 3 for each in self._pairs)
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
