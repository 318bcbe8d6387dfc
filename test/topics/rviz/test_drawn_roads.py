"""A road map as rviz and the workbench get it, against the formulas of the map's file."""

import math
from pathlib import Path

import numpy as np
import pytest
import trimesh
import yaml

from support.driving import reference
from support.maps import saved
from support.opendrive import cubic, geometry, lane, road, section, tag, write_map
from vdsim_ros import Simulation
from vdsim_ros.errors import InputError
from vdsim_ros.spec.scene.resolve import load_scene
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.graph import MARKERS
from vdsim_ros.topics.rviz import roads
from vdsim_ros.topics.rviz.config import rviz_config
from vdsim_ros.topics.rviz.scenery import scenery
from vdsim_ros.web import drawing

LOWERED = 0.027  # m; rviz's ground is a hundredth of the sedan's wheelbase low
ON_LANE = {"road": 0, "lane": -1, "s": 5}


def scene_on(*elements, start=ON_LANE, **keys):
    file = str(write_map(Path("map.xodr").absolute(), *elements))
    return {"road": file, "fleet": [{"name": "ego", "blueprint": "sedan", "start": start}], **keys}


class DrawnMap:
    """The triangles on the wire by namespace, in the map."""

    def __init__(self, scene):
        self.sim = sim = Simulation(scene)
        self.data = scenery(sim.environment, sim.active)
        self.markers = typestore().deserialize_cdr(self.data, MARKERS.type).markers
        self.points, self.colors = {}, {}
        for each in (each for each in self.markers if each.colors):
            origin = each.pose.position
            points = np.reshape([(p.x, p.y, p.z) for p in each.points], (-1, 3, 3))
            points += origin.x, origin.y, origin.z + LOWERED
            colors = [(c.r, c.g, c.b) for c in each.colors[::3]]
            self.points[each.ns] = np.vstack([self.points.get(each.ns, points[:0]), points])
            self.colors[each.ns] = np.array([*self.colors.get(each.ns, []), *colors])

    def layers(self, name, x, y):
        """Return the height and the colour of each triangle over a place, from the top down."""
        points = self.points[name]
        offsets = points[..., 0] + 1j * points[..., 1] - complex(x + 1.3e-6, y + 0.7e-6)
        areas = (offsets[:, [1, 2, 0]].conj() * offsets[:, [2, 0, 1]]).imag
        over = (areas > 0).all(axis=1) | (areas < 0).all(axis=1)
        heights = (areas * points[..., 2])[over].sum(axis=1) / areas[over].sum(axis=1)
        order = np.argsort(-heights)
        return heights[order], self.colors[name][over][order]

    def heights(self, name, x, y):
        return self.layers(name, x, y)[0]

    def assert_land_is_below_lanes(self, deepest):
        random, lanes = np.random.default_rng(0), self.points["lanes"]
        picked = lanes[random.integers(len(lanes), size=300)]
        points = np.einsum("nc,nca->na", random.dirichlet([1, 1, 1], 300), picked)
        depths = [z - self.heights("terrain", x, y).max() for x, y, z in points]
        assert min(depths) > 0.01
        assert np.median(depths) < deepest


def marked(number, **mark):
    return lane(number, tag("roadMark", sOffset=0, **mark))


def dashes(number, dash, space, **mark):
    line = tag("line", length=dash, space=space, tOffset=0, sOffset=0, width=0.2)
    kind = tag("type", line, name="broken", width=0.2)
    return lane(number, tag("roadMark", kind, sOffset=0, type="broken", **mark))


def test_a_banked_climbing_bend_is_drawn_where_it_is_with_its_marks_on_top():
    radius, bank, grade = 60, -0.4, 0.05
    profiles = tag("elevationProfile", cubic("elevation", 7, grade))
    profiles += tag("lateralProfile", cubic("superelevation", bank))
    arc = geometry(tag("arc", curvature=1 / radius), length=150)
    lanes = section(lane(1), marked(-1, type="solid", width=0.3))
    drawn = DrawnMap(scene_on(road(profiles, length=150, plan=arc, lanes=lanes)))
    for s in np.linspace(1, 149, 40):
        for t in (-3.5, -1, 3.3):
            reach, z = radius - t * math.cos(bank), 7 + grade * s + t * math.sin(bank)
            x, y = reach * math.sin(s / radius), radius - reach * math.cos(s / radius)
            assert drawn.heights("lanes", x, y)[0] == pytest.approx(z, abs=0.02)
            if t == -3.5:
                above = drawn.heights("marks", x, y) - drawn.heights("lanes", x, y)[0]
                assert len(above) == 1 and 0.005 < above[0] < 0.04
    drawn.assert_land_is_below_lanes(0.2)


def test_dashes_have_their_lengths_and_colours_and_a_straight_lane_is_two_triangles():
    lanes = section(dashes(1, 3, 6, color="yellow"), marked(-1, type="solid", width=0.2))
    drawn = DrawnMap(scene_on(road(length=1000, lanes=lanes)))
    assert len(drawn.points["lanes"]) == 4
    assert len(drawn.points["marks"]) == 2 + 2 * math.ceil(1000 / 9)
    for x in np.arange(0.25, 1000, 3.5):
        _, colors = drawn.layers("marks", x, 3.5)
        assert len(colors) == (x % 9 < 3)
        assert all(blue < red / 2 for red, _, blue in colors)
        assert drawn.layers("marks", x, -3.5)[1].min() > 0.8


def test_uses_and_low_friction_have_colours_and_what_differs_never_shares_a_plane():
    ice = tag("material", sOffset=20, friction=0.2), tag("material", sOffset=60, friction=1)
    lanes = section(lane(1, type="sidewalk"), lane(2, type="median"), lane(-1, *ice))
    patch = {"mu": 0.1, "polygon": [[80, -9], [90, -9], [90, 0], [80, 0]]}
    across = road(id=1, x=40, y=-50, hdg=math.pi / 2)
    drawn = DrawnMap(scene_on(road(lanes=lanes), across, terrain={"patches": [patch]}))
    places = (10, -2), (10, 2), (10, 5), (21, -2), (59, -2), (61, -2), (85, -2)
    asphalt, sidewalk, other, *icy, after, patched = (
        drawn.layers("lanes", *place)[1][0] for place in places
    )
    assert sidewalk.min() > asphalt.max() + 0.15 and other[1] > other[2] + 0.05
    assert all(blue > red + 0.25 for red, _, blue in (*icy, patched))
    assert after == pytest.approx(asphalt)
    for y in (-2, 2, 5):
        heights, colors = drawn.layers("lanes", 41, y)
        assert len(heights) == 2
        assert heights[0] - heights[1] > 0.005 or colors[0] == pytest.approx(colors[1])
        assert colors[0] == pytest.approx(icy[0] if y < 0 else asphalt)


def bridge(height=6):
    return road(
        tag("elevationProfile", cubic("elevation", height)), id=1, x=50, y=-50, hdg=math.pi / 2
    )


def test_a_bridge_stays_open():
    lanes = section(lane(1), marked(-1, type="solid"))
    drawn = DrawnMap(scene_on(road(lanes=lanes), bridge()))
    assert drawn.heights("lanes", 51, -2) == pytest.approx([6, 0], abs=0.01)
    for x in np.linspace(40, 60, 41):
        assert drawn.heights("marks", x, -3.5) == pytest.approx([0], abs=0.03)
        assert all(drawn.heights("terrain", x, y).max() < 0 for y in (-3.4, 0, 3.4))
    drawn.assert_land_is_below_lanes(0.5)


def hills(x, y):
    return 20 + 2 * np.sin(x / 9) + np.cos(y / 6)


@pytest.mark.parametrize("kind", ["flat", "inclined", "heightmap"])
def test_on_a_terrain_of_the_scenes_own_the_road_is_where_the_vehicles_drive(kind):
    terrain, height = {
        "flat": lambda: ({"type": "flat"}, lambda x, y: 0),
        "inclined": lambda: ({"type": "inclined", "grade": 0.2}, lambda x, y: 0.2 * x),
        "heightmap": lambda: (saved(hills, size=120, resolution=1), hills),
    }[kind]()
    raised = road(
        tag("elevationProfile", cubic("elevation", 5)),
        length=50,
        lanes=section(lane(1), marked(-1, type="solid")),
    )
    drawn = DrawnMap(scene_on(raised, terrain=terrain))
    for x in np.linspace(1, 49, 25):
        assert drawn.heights("lanes", x, -2) == pytest.approx([height(x, -2)], abs=0.06)
        assert 0 < drawn.heights("marks", x, -3.5)[0] - drawn.heights("lanes", x, -3.5)[0] < 0.05
    assert "track" not in drawn.points  # the line along its lane is no race track
    drawn.assert_land_is_below_lanes(0.15)


def test_no_road_is_drawn_over_a_hole_in_a_mesh():
    corners = [[-10, -10, 1], [40, -10, 1], [40, 10, 1], [-10, 10, 1]]
    slab = trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]])
    (slab + slab.copy().apply_translation([70, 0, 0])).export("slab.obj")
    lanes = section(dashes(1, 3, 6), marked(-1, type="solid"))
    drawn = DrawnMap(scene_on(road(lanes=lanes), terrain={"type": "mesh", "file": "slab.obj"}))
    for name in ("lanes", "marks"):
        is_drawn = [len(drawn.heights(name, x, -3.5)) for x in (20, 37, 41, 59, 63, 99)]
        assert is_drawn == [1, 1, 0, 0, 1, 1]
        assert drawn.points[name][..., 2] == pytest.approx(1, abs=0.03)


def test_of_a_map_past_the_limit_the_part_near_the_vehicles_is_drawn(monkeypatch):
    monkeypatch.setattr(roads, "MOST_QUADS", 100)
    lanes = section(lane(1), dashes(-1, 3, 6))
    near, far = road(length=2000, lanes=lanes), road(id=1, y=500, length=2000, lanes=lanes)
    drawn = DrawnMap(scene_on(near, far, start=ON_LANE | {"s": 1500}))
    points = np.vstack([drawn.points["lanes"], drawn.points["marks"]])
    assert 190 < len(points) <= 200 and drawn.points["marks"][..., 1].max() < 10
    assert len(drawn.heights("lanes", 1500, -2)) == 1
    assert np.abs(drawn.points["marks"][..., 0] - 1500).max() < 600


def views_of(scene):
    return yaml.safe_load(rviz_config(load_scene(scene)))["Visualization Manager"]["Views"]


def test_rviz_follows_a_vehicle_on_a_road_and_its_start_view_is_on_the_right_storey():
    for start, place in (
        ({"road": 0, "lane": -1, "s": 50}, [50, -1.75, 0]),
        ({"road": 1, "lane": -1, "s": 50}, [51.75, 0, 6]),
        ({}, [1, -1.75, 0]),
    ):
        views = views_of(scene_on(road(), bridge(), start=start))
        whole, at_start, following = views["Saved"]
        assert list(at_start["Focal Point"].values()) == pytest.approx(place, abs=0.01)
        assert list(whole["Focal Point"].values()) == pytest.approx([50, 0, 3], abs=4)
        assert views["Current"] == following | {"Name": "Current View"}
    with pytest.raises(InputError, match=r"start: unknown lane -7 of road 0"):
        views_of(scene_on(road(), start=ON_LANE | {"lane": -7}))


def test_a_lanelet_map_far_from_the_origin_is_sent_relative_to_a_point_near_it():
    file = str(reference("roads/lanelet2/autoware_kashiwanoha.osm"))
    scene = {"road": file, "fleet": [{"name": "ego", "blueprint": "sedan"}]}
    drawn = DrawnMap(scene)
    x, y, z = (drawn.sim.state("ego")[axis] for axis in "xyz")
    assert y > 70_000 and drawn.heights("lanes", x, y)[0] == pytest.approx(z, abs=0.03)
    assert max(abs(point.y) for each in drawn.markers for point in each.points) < 2000
    assert list(views_of(scene)["Saved"][1]["Focal Point"].values()) == pytest.approx(
        [x, y, z], abs=0.05
    )
    drawn.assert_land_is_below_lanes(0.2)


@pytest.mark.parametrize("name", ["velodrome", "fabriksgatan"])
def test_the_workbench_gets_the_same_road_as_rviz(name):
    file = str(reference(f"roads/{name}.xodr"))
    drawn = DrawnMap({"road": file, "fleet": [{"name": "ego", "blueprint": "sedan"}]})
    drawn.assert_land_is_below_lanes(0.2)
    sheets = drawing.scenery(drawn.sim.environment, drawn.sim.active)["sheets"]
    for kind, namespace in {"ground": "terrain", "road": "lanes", "marks": "marks"}.items():
        own = [each for each in sheets if each["kind"] == kind]
        corners = np.vstack([np.reshape(each["points"], (-1, 3))[each["faces"]] for each in own])
        assert np.abs(corners - drawn.points[namespace].reshape(-1, 3)).max() < 1e-3
