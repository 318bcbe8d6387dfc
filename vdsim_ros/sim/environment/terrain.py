"""A scene's terrain, packed as the kernel reads it. Every vehicle in a process shares one."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.errors import InputError
from vdsim_ros.physics.ground import sampling
from vdsim_ros.physics.ground.profiles import rounding_of
from vdsim_ros.physics.ground.relief import EDGE_BEND
from vdsim_ros.physics.jit.records import Doubles, Floats, Record, with_tables
from vdsim_ros.physics.params import CURVED, LOOP, PLANE, RAMP, TerrainParams
from vdsim_ros.sim.environment.grid import Grid, pack_grid, read_grid
from vdsim_ros.sim.environment.mesh import pack_mesh
from vdsim_ros.sim.environment.relief import Tiles, grid_relief
from vdsim_ros.sim.environment.roughness import pack_roughness
from vdsim_ros.sim.environment.terrain_files import mesh_of, road_of
from vdsim_ros.spec.scene.terrain import (
    Curved,
    HeightmapFile,
    Inclined,
    Loop,
    Ramp,
    RoadSurface,
    Service,
    SurfaceKeys,
)

_FALL = 100.0  # m below the lowest ground, where a vehicle that has fallen off is halted


def _patch_tables(spec: SurfaceKeys) -> tuple[list[list[float]], list[list[float]]]:
    """Return the rows of `TerrainParams.patches` and `edges` for the friction patches."""
    patches: list[list[float]] = []
    edges: list[list[float]] = []
    for patch in spec.patches:
        corners = patch.polygon
        sides = [
            [x0, y0, y1, (x1 - x0) / (y1 - y0)]
            for (x0, y0), (x1, y1) in zip(corners, [*corners[1:], corners[0]], strict=True)
            if y0 != y1
        ]
        box = [*np.min(corners, axis=0), *np.max(corners, axis=0)]
        patches.append([patch.mu, *box, len(edges), len(sides)])
        edges += sides
    return patches, edges


def _copy_keys(record: Record, spec: SurfaceKeys) -> None:
    """Copy each of the terrain's keys into the record's field of the same name, if there is one."""
    for name in record.FIELDS.keys() & type(spec).model_fields.keys():
        setattr(record, name, getattr(spec, name))


def _pack_formula(record: TerrainParams, spec: SurfaceKeys) -> None:
    """Fill the record for a terrain that a formula gives: an incline, a ramp, an oval or a loop."""
    if isinstance(spec, Inclined):
        record.grade, record.bank = spec.grade, spec.bank
    elif isinstance(spec, Ramp):
        _copy_keys(record.ramp, spec)
        record.kind = RAMP
        record.ramp.linear = spec.profile == "linear"
        slope = abs(spec.height) / spec.length
        if record.ramp.linear:
            record.ramp.bend = slope / (2 * rounding_of(spec.length))
        else:
            record.ramp.bend = slope * math.pi**2 / (2 * spec.length)
        record.relief.bend = EDGE_BEND if spec.height else 0.0
    elif isinstance(spec, Curved):
        _copy_keys(record.curved, spec)
        record.kind = CURVED
        record.curved.bank = math.tan(spec.bank_angle)
        record.relief.bend = abs(record.curved.bank) / rounding_of(spec.width)
    elif isinstance(spec, Loop):
        _copy_keys(record.loop, spec)
        record.kind = LOOP
        record.relief.bend = EDGE_BEND


class Terrain:
    """The ground of a scene: its heights, friction and roughness.

    `params` and `cells` are the two arrays that the kernel reads. The argument `grid` gives the
    heights that came from a service instead of a file.
    """

    def __init__(self, spec: SurfaceKeys, grid: Grid | None = None) -> None:
        if grid is None and isinstance(spec, Service):
            raise InputError(
                f"the terrain comes from the ROS service {spec.name}: run this scene with "
                "`vdsim run` or `vdsim up`, or pass `terrain=`"
            )
        if grid is None and isinstance(spec, HeightmapFile):
            grid = read_grid(spec)
        self.spec, self.grid = spec, grid
        self.mesh = mesh_of(spec)
        self.road = road_of(spec.road) if isinstance(spec, RoadSurface) else None
        """The lanes, if the terrain is a road map's."""
        self._top = 0.0  # a height above every storey
        record = TerrainParams()
        record.mu = spec.mu
        record.fall_height = -math.inf
        _pack_formula(record, spec)
        cells = [np.zeros(0, np.float32)]
        tiles = Tiles(np.zeros(0, np.float32), [])
        if grid:
            cells = pack_grid(record, grid)
            tiles = grid_relief(record, cells)
            record.fall_height = float(cells[0].min()) - _FALL
        if self.mesh:
            cells, tiles = pack_mesh(record, self.mesh)
            heights = self.mesh.vertices[:, 2]
            record.fall_height = float(heights.min()) - _FALL
            self._top = float(heights.max()) + 1
        is_level = record.kind == PLANE and not (record.grade or record.bank)
        if self.road and isinstance(spec, RoadSurface):
            from vdsim_ros.sim.environment.roads.ground import pack_road

            cells[0], is_level = pack_road(record, self.road, spec.verge_mu)
            self._top = float(self.road.sections["z"].max()) + _FALL
        record.relief.start = sum(map(len, cells))
        cells.append(tiles.values)
        if spec.roughness:
            cells.append(pack_roughness(record.roughness, spec.roughness, spec.seed or 0))
            record.roughness.start = sum(map(len, cells[:-1]))
        record.level = is_level and not spec.roughness
        is_whole = not any(map(len, cells[1:]))  # a road's cells are too many to copy for nothing
        self.cells: Floats = cells[0] if is_whole and self.road else np.concatenate(cells)
        patches, edges = _patch_tables(spec)
        tables = [(record.patches, patches), (record.edges, edges)]
        self.params = with_tables(record, [*tables, (record.relief.levels, tiles.levels)])

    @cached_property
    def extent(self) -> tuple[tuple[float, float], tuple[float, float]] | None:
        """Return the least and greatest x and y of a heightmap, mesh, road or oval, else None."""
        spec = self.spec
        if self.road:
            return self.road.extent
        if self.grid:
            x, y = self.grid.window.axes
        elif self.mesh:
            x, y = self.mesh.vertices[:, :2].T
        elif isinstance(spec, Curved):
            reach = (spec.radius + spec.width) * np.array([-1, 1])
            x, y = reach + np.sign(reach) * spec.straight / 2, reach + spec.radius
        else:
            return None
        return (float(x.min()), float(y.min())), (float(x.max()), float(y.max()))

    def sample(
        self, x: ArrayLike, y: ArrayLike, below: ArrayLike | None = None
    ) -> tuple[Doubles, Doubles]:
        """Return the height and the friction at points of the map, both NaN over a hole.

        On a mesh or a road the highest storey counts, or the highest under the height `below`,
        which may differ from point to point. On a loop the floor counts.
        """
        given = x, y, self._top if below is None else below
        east, north, top = np.broadcast_arrays(*(np.asarray(each, dtype=float) for each in given))
        size = east.size
        # The kernel takes four points at a time, and overwrites their x and y with the results.
        heights, friction, tops = padded = np.zeros((3, size + -size % 4))
        padded[:, :size] = east.ravel(), north.ravel(), top.ravel()
        sampling.GROUND.load()(self.params, self.cells, heights, friction, tops)
        return heights[:size].reshape(east.shape), friction[:size].reshape(east.shape)
