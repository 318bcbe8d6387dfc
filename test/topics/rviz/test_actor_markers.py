"""The actors as rviz gets them, live and from a bag."""

import math

import numpy as np
import pytest

from support.bags import read_bag, record
from vdsim_ros import Simulation
from vdsim_ros.spec.scene.actors import USUAL_ACTORS
from vdsim_ros.topics.encoding import encode, typestore
from vdsim_ros.topics.graph import ACTOR_MARKERS
from vdsim_ros.topics.markers import DELETE
from vdsim_ros.topics.rviz.actors import LOOKS, MOST_NAMED, ActorMarkers
from vdsim_ros.topics.rviz.triangle_lists import TriangleCorners, triangle_list, with_corners

EGO = {"name": "ego", "blueprint": "sedan"}


def actor(name, x, y=20, kind="car", **start):
    return {"name": name, "kind": kind, "start": {"x": x, "y": y, **start}}


def decoded(data):
    return typestore().deserialize_cdr(data, ACTOR_MARKERS.type).markers


def corners(markers, namespace):
    (own,) = (each for each in markers if each.ns == namespace)
    origin = own.pose.position
    return np.array([(p.x + origin.x, p.y + origin.y, p.z + origin.z) for p in own.points])


@pytest.mark.parametrize("letters", range(1, 9))
def test_filled_in_triangles_are_the_bytes_that_the_encoder_gives(letters):
    random, empty, whole, lists = np.random.default_rng(letters), [], [], []
    for number, (count, colored) in enumerate([(3, 3), (6, 0), (300, 300)]):
        lists.append(TriangleCorners(random.random((count, 3)), random.random((colored, 4))))
        empty.append(triangle_list("n" * letters, number, (1, 1, 1), np.ones(3)))
        points = [dict(zip("xyz", row, strict=True)) for row in lists[-1].points]
        colors = [dict(zip("rgba", row, strict=True)) for row in lists[-1].colors]
        whole.append(empty[-1] | {"points": points, "colors": colors})
    filled = with_corners(encode(ACTOR_MARKERS.type, {"markers": empty}), lists)
    assert filled == encode(ACTOR_MARKERS.type, {"markers": whole})


@pytest.mark.parametrize("kind", USUAL_ACTORS)
def test_an_actor_fills_its_box_faces_forward_and_leans_with_the_ground(kind):
    terrain, yaw = {"type": "inclined", "grade": 0.2, "bank": -0.1}, 2.0
    box = {"length": 4, "width": 2, "height": 1.5, "center": 1}
    actors = [actor("it", 50_030, kind=kind, yaw=yaw) | box]
    sim = Simulation(
        {"terrain": terrain, "fleet": [EGO | {"start": {"x": 50_000}}], "actors": actors}
    )
    markers = decoded(ActorMarkers(sim).message(sim.objects()))
    forward = np.array([math.cos(yaw), math.sin(yaw), 0.2 * math.cos(yaw) - 0.1 * math.sin(yaw)])
    up = np.array([-0.2, 0.1, 1])
    axes = np.array([each / np.linalg.norm(each) for each in (forward, np.cross(up, forward), up)])
    origin = [50_030, 20, 0.2 * 50_030 - 0.1 * 20]
    body, front = ((corners(markers, name) - origin) @ axes.T for name in (kind, "fronts"))
    assert [*body.min(axis=0), *body.max(axis=0)] == pytest.approx([-1, -1, 0, 3, 1, 1.5], abs=1e-6)
    assert front[:, 0].min() > 1
    # rviz lights the side from which a triangle's corners run anticlockwise.
    triangles = np.vstack([body, front]).reshape(-1, 3, 3)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    assert (np.sum(normals * (triangles.mean(axis=1) - [1, 0, 0.5]), axis=1) > 0).all()
    assert [each.text for each in markers if each.text] == ["it"]
    assert len({look.color for look in LOOKS.values()}) == len(USUAL_ACTORS)


def test_any_one_message_brings_a_viewer_up_to_date():
    sim = Simulation({"fleet": [EGO], "actors": [actor("a", 0), actor("b", 20, kind="bus")]})
    encoder = ActorMarkers(sim)

    def seen_after_missing_one():
        encoder.message(sim.objects())
        for each in decoded(encoder.message(sim.objects())):
            shown[each.ns, each.id] = each.action != DELETE and (each.text or each.ns)
        return set(filter(None, shown.values()))

    shown = {}
    assert seen_after_missing_one() == {"car", "bus", "fronts", "a", "b"}
    sim.delete("a")
    assert seen_after_missing_one() == {"bus", "fronts", "b"}
    for number in range(MOST_NAMED):
        sim.spawn_actor(actor(f"p{number}", 2 * number, 40, "pedestrian"))
    assert seen_after_missing_one() == {"bus", "pedestrian", "fronts"}
    sim.reset()
    assert seen_after_missing_one() == {"car", "bus", "fronts", "a", "b"}
    sim.delete("a")
    sim.delete("b")
    assert seen_after_missing_one() == set()


def test_a_bag_shows_actors_ten_times_a_second_until_the_last_has_gone():
    events = [{"when": {"t": {"min": 0.55}}, "do": {"who": "a", "delete": True}}]
    record(
        {"rate": 50, "fleet": [EGO], "actors": [actor("a", 0, speed=10)], "events": events}, 50, {}
    )
    *moving, last = read_bag("out/bag")[ACTOR_MARKERS.name]
    assert [when for when, _, _ in moving] == [tenth * 10**8 for tenth in range(6)]
    rears = [corners(each.markers, "car")[:, 0].min() for _, each, _ in moving]
    assert rears == pytest.approx(np.arange(6) - 0.2 * 4.5)
    assert {each.action for each in last[1].markers} == {DELETE}


def test_a_thousand_actors_are_two_markers_and_half_a_megabyte_for_each_second_of_a_bag():
    actors = [actor(f"a{n}", n % 40 * 10, 20 + n // 40 * 4) for n in range(1000)]
    record({"rate": 10, "fleet": [EGO], "actors": actors}, 30, {})
    (first, message, data), (second, _, _) = read_bag("out/bag")[ACTOR_MARKERS.name]
    assert len(message.markers) == 2
    assert len(data) / (second - first) * 1e9 <= 500_000
