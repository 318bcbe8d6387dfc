"""The ground that rviz gets: one surface, true to the terrain, the tracks and the patches."""

from functools import cache

import numpy as np
import pytest
import yaml

from support.driving import ROOT, lone
from support.maps import saved
from vdsim_ros import Simulation
from vdsim_ros.spec.scene.terrain import Loop
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.graph import MARKERS
from vdsim_ros.topics.rviz.config import rviz_config
from vdsim_ros.topics.rviz.landmarks import is_level
from vdsim_ros.topics.rviz.scenery import scenery
from vdsim_ros.topics.rviz.triangulation import inside, triangulate

SHIPPED = sorted(path.stem for path in (ROOT / "config/scenes").glob("*.yaml"))
WITH_TRACKS = ["two_vehicle_race", "formula_student", "banked_oval", "hills"]
OPAQUE = 0.9998  # below this, rviz writes no depth
LINE_STRIP = 4
ROAD_MAP = ("lanes", "marks")  # these lie above the ground, and test_drawn_roads.py has them


def cross(first, second):
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


class Drawn:
    """The triangles of a simulation's ground, as they are on the wire, less those of a loop."""

    def __init__(self, sim):
        self.sim, self.data = sim, scenery(sim.environment, sim.active)
        self.markers = typestore().deserialize_cdr(self.data, MARKERS.type).markers
        ground = [each for each in self.markers if each.colors and each.ns not in ROAD_MAP]
        ground = ground[:-1] if isinstance(sim.environment.terrain.spec, Loop) else ground
        points = [(p.x, p.y, p.z) for each in ground for p in each.points]
        self.points = np.reshape(points, (-1, 3, 3))
        self.colors = np.array([(c.r, c.g, c.b, c.a) for each in ground for c in each.colors[::3]])
        self.names = np.array([each.ns for each in ground for _ in each.points[::3]])
        self.low, self.high = self.points[..., :2].min(axis=1), self.points[..., :2].max(axis=1)

    def at(self, x, y):
        """Return the triangles over a place, and the height of each there."""
        place = np.array([x + 1.3e-6, y + 0.7e-6])  # so that it is on no edge
        near = np.flatnonzero(((self.low <= place) & (place <= self.high)).all(axis=1))
        offsets = self.points[near, :, :2] - place
        areas = cross(offsets[:, [1, 2, 0]], offsets[:, [2, 0, 1]])
        over = (areas > 0).all(axis=1) | (areas < 0).all(axis=1)
        heights = (areas * self.points[near, :, 2])[over].sum(axis=1) / areas[over].sum(axis=1)
        return near[over], heights

    def kind_at(self, x, y):
        (face,), _ = self.at(x, y)
        is_paint = self.names[face] == "track" and self.colors[face, :3].min() > 0.48
        return "paint" if is_paint else self.names[face]


@cache
def shipped(name):
    return Drawn(Simulation(name))


def has_road(name):
    return "road" in yaml.safe_load((ROOT / f"config/scenes/{name}.yaml").read_text())


def beside(track, share):
    """Return places along a track, at a share of its half width to the left."""
    return np.column_stack(track.beside(share * (track.left if share > 0 else track.right)))[3::11]


@pytest.mark.parametrize("name", SHIPPED)
def test_nothing_lies_on_anything_else_so_nothing_can_flicker(name):
    drawn = shipped(name)
    assert not any(each.type == LINE_STRIP for each in drawn.markers)
    sides = drawn.points[:, 1:] - drawn.points[:, :1]
    has_area = np.abs(cross(sides[:, 0], sides[:, 1])) > 1e-3
    for middle in drawn.points[has_area].mean(axis=1)[::5]:
        assert len(drawn.at(*middle[:2])[0]) == 1


@pytest.mark.parametrize("name", SHIPPED)
def test_it_is_small_and_has_nothing_that_rviz_warns_of(name):
    drawn = shipped(name)
    road = drawn.sim.environment.road
    assert len(drawn.data) < 600_000 + (road.lines["length"].sum() * 40 if road else 0)
    assert len({(each.ns, each.id) for each in drawn.markers}) == len(drawn.markers)
    assert all(each.points for each in drawn.markers if each.ns != "obstacles")
    assert np.isfinite(drawn.points).all()
    assert 0 <= drawn.colors.min() <= drawn.colors.max() <= 1


@pytest.mark.parametrize("name", [each for each in SHIPPED if not has_road(each)])
def test_each_vehicle_stands_on_it(name):
    drawn = shipped(name)
    for car in drawn.sim.active:
        allowed = 0.15 if car.terrain.spec.roughness else 0.02 * car.spec.parts.chassis.wheelbase
        truth = float(car.terrain.sample(*car.start)[0])
        assert drawn.at(*car.start)[1] == pytest.approx([truth], abs=allowed)


@pytest.mark.parametrize("name", WITH_TRACKS)
def test_a_track_is_a_road_with_edge_lines_at_the_height_of_the_terrain(name):
    drawn = shipped(name)
    track, terrain = drawn.sim.active[0].track, drawn.sim.environment.terrain
    kinds = {
        0: "track",
        0.85: "track",
        0.96: "track" if track.of_cones else "paint",
        1.06: "terrain",
    }
    for share, kind in [*kinds.items(), *((-share, kind) for share, kind in kinds.items())]:
        for x, y in beside(track, share):
            height, friction = terrain.sample(x, y)
            assert drawn.kind_at(x, y) == (kind if friction == terrain.spec.mu else "patches")
            assert -0.09 < drawn.at(x, y)[1][0] - height < 0.03


def test_where_a_road_crosses_itself_no_line_runs_across_it():
    angle = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    rows = np.column_stack([60 * np.sin(angle), 30 * np.sin(2 * angle), np.full((100, 2), 4)])
    np.savetxt("eight.csv", rows, delimiter=",")
    drawn = Drawn(lone(track="eight.csv"))
    assert {drawn.kind_at(along, along) for along in np.linspace(-6, 6, 200)} == {"track"}
    assert {drawn.kind_at(along, -along) for along in np.linspace(-6, 6, 200)} == {"track"}
    assert drawn.kind_at(0, 7) == "terrain"


def test_a_track_without_edges_has_a_centre_line():
    drawn = Drawn(lone(blueprint="f1tenth", track="hall_line"))
    for offset, kind in {0: "paint", 0.2: "track", -0.2: "track", 0.6: "terrain"}.items():
        places = np.column_stack(drawn.sim.active[0].track.beside(offset))[3::11]
        assert {drawn.kind_at(*place) for place in places} == {kind}


@pytest.mark.parametrize("name", ["lugre_grade_demo", "hills"])
def test_a_patch_is_drawn_to_its_edges(name):
    drawn = shipped(name)
    corners = np.array(drawn.sim.environment.terrain.spec.patches[0].polygon)
    for corner in corners:
        inward = np.sign(corners.mean(axis=0) - corner) / 100
        assert drawn.kind_at(*corner + inward) == "patches"
        assert drawn.kind_at(*corner - inward) != "patches"


@pytest.mark.parametrize(
    ("scene", "ros"),
    [
        ({"map": str(ROOT / "config/maps/hall.yaml")}, {}),
        ({"map": str(ROOT / "config/maps/hall.yaml"), "terrain": {"type": "ramp"}}, {}),
        ({}, {"localization": "external"}),
    ],
)
def test_no_ground_or_road_hides_a_map(scene, ros):
    drawn = Drawn(lone(scene, "f1tenth", track="hall_line", ros=ros))
    assert drawn.colors[:, 3].max() < 0.5


@pytest.mark.parametrize("name", SHIPPED)
def test_the_grid_is_above_the_road_by_more_than_the_depth_buffer_resolves(name):
    drawn = shipped(name)
    manager = yaml.safe_load(rviz_config(drawn.sim.environment.scene))["Visualization Manager"]
    assert manager["Displays"][0]["Enabled"] == is_level(drawn.sim.environment.terrain.spec)
    solid = drawn.points[drawn.colors[:, 3] > OPAQUE].reshape(-1, 3)
    for view in manager["Views"]["Saved"] if manager["Displays"][0]["Enabled"] else ():
        height = view["Distance"] * (np.sin(view["Pitch"]) + 0.2)
        farthest = view["Distance"] + np.ptp(solid, axis=0).max() * 1.5 if len(solid) else 0
        step = farthest**2 / view["Near Clip Distance"] / 2**24
        assert (-solid[:, 2] * farthest / height > 2 * step).all()


def test_a_kerb_is_drawn_and_a_hole_is_not():
    def heights(x, y):
        return np.where(np.hypot(x - 15, y) < 6, np.nan, 0.15 * (y > 10))

    drawn = Drawn(lone({"terrain": saved(heights)}))
    for x in np.linspace(-25, 25, 30):
        assert np.r_[drawn.at(x, 11)[1] - drawn.at(x, 9)[1]] == pytest.approx([0.15], abs=0.03)
    for turn in np.exp(1j * np.linspace(0, 6, 30)):
        assert [len(drawn.at(15 + r * turn.real, r * turn.imag)[0]) for r in (4.5, 7.5)] == [0, 1]


def test_lines_that_cross_are_edges_of_the_triangles():
    generator = np.random.default_rng(1)
    polygon, places = (generator.normal(size=(count, 2)) @ [1, 1j] for count in (7, 40))
    corners, faces = triangulate(places, [np.r_[polygon, polygon[0]]])
    near_corners = corners[faces] @ (np.full((3, 3), 0.02) + 0.94 * np.eye(3))
    sides = inside(polygon, near_corners.ravel()).reshape(-1, 3)
    assert sides.any()
    assert (sides == sides[:, :1]).all()


def test_places_in_a_row_give_no_triangles():
    assert not len(triangulate(np.arange(5) * (1 + 1j), [])[1])
