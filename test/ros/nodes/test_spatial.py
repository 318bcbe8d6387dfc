"""The spatial body and its terrains, seen over DDS."""

import json
import math

import numpy as np
import pytest
from control_msgs.msg import DynamicJointState
from nav_msgs.msg import Odometry
from pytest import approx
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from support.commands import write
from support.grid_maps import cell, get_map
from support.maps import ground, spot_heights
from support.ros import LATCHED, VEHICLE, by_stamp, numbers


def watched(graph, scene):
    """Odometry, TF, joints and contact state of each tick of a whole run."""
    fleet = graph.up(
        scene, "--set", "autostart=false", "--set", "duration=null", "--set", "rate=50"
    )
    kinds = {
        "/ego/odom": Odometry,
        "/tf": TFMessage,
        "/ego/joint_states": JointState,
        "/ego/contact_state": DynamicJointState,
    }
    streams = [graph.listen(kind, topic) for topic, kind in kinds.items()]
    assert graph.change("ego", "configure")
    graph.until(lambda: all(map(graph.node.count_publishers, kinds)))
    graph.pause()
    assert graph.change("ego", "activate")
    graph.step_until(lambda: streams[0] and streams[0][-1].pose.pose.position.x > 55, *streams)
    fleet.interrupt()
    return by_stamp(*streams)


def wheel_signal(contact, name):
    return [each.values[each.interface_names.index(name)] for each in contact.interface_values]


def test_a_jump_shows_height_droop_and_airborne_wheels(graph):
    flying = [
        tick
        for tick in watched(graph, "jump_ramp_demo")
        if not any(wheel_signal(tick[3], "contact"))
    ]
    odometry, tf, joints, contact = flying[len(flying) // 2]
    assert odometry.pose.pose.position.z > 0.4
    travel = wheel_signal(contact, "travel")
    assert max(travel) < -0.05
    assert dict(zip(joints.name, joints.position, strict=True))["travel_rl"] == travel[2]
    hub = next(each for each in tf.transforms if each.child_frame_id == "ego/wheel_rl")
    at_rest = 0.32 - 1500 * 9.81 * 1.1 / 2.7 / 2 / 230e3
    assert hub.transform.translation.z == approx(at_rest + travel[2], abs=1e-3)


def test_attitude_stays_smooth_through_the_vertical_of_a_loop(graph):
    ticks = watched(graph, "vertical_loop")
    attitudes = Rotation.from_quat([numbers(tick[0].pose.pose.orientation) for tick in ticks])
    assert attitudes.apply([1, 0, 0])[:, 2].max() > 0.98
    assert attitudes.apply([0, 0, 1])[:, 2].min() < -0.98
    turned = (attitudes[:-1].inv() * attitudes[1:]).as_rotvec()
    rates = np.array([numbers(tick[0].twist.twist.angular) for tick in ticks])
    assert turned * 50 == approx((rates[1:] + rates[:-1]) / 2, abs=0.15)
    for odometry, tf, *_ in ticks:
        assert tf.transforms[0].transform.rotation == odometry.pose.pose.orientation


SHAPES = {
    "ramp": lambda: {"type": "ramp", "start": 5, "roughness": "C", "seed": 2},
    "curved": lambda: {"type": "curved", "radius": 20},
    "loop": lambda: {"type": "loop"},
    "mesh": lambda: spot_heights("bump.obj")[0],
    "crg": lambda: spot_heights("handmade_curved_banked_sloped.crg")[0],
}


@pytest.mark.parametrize("kind", SHAPES)
def test_every_kind_of_terrain_is_served_drawn_and_shared(graph, kind):
    terrain = SHAPES[kind]()
    entry = {"name": "ego", "blueprint": "f1tenth", "level": "L5", "start": {"x": 1}}
    graph.up(write("scene.yaml", json.dumps({"terrain": terrain, "fleet": [entry]})))
    arrays, odometry = (
        graph.listen(MarkerArray, "/markers", LATCHED),
        graph.listen(Odometry, "/b/odom"),
    )
    keys = ("-p", "blueprint:=f1tenth", "-p", "level:=L5", "-p", "x:=7", "-p", "world_timeout:=60")
    graph.start(*VEHICLE, "-r", "__ns:=/b", *keys)

    own = ground(**terrain)
    served = cell(get_map(graph, 8, 0, (4, 2)), "elevation", 8.05, 0.05)
    assert served == approx(own.sample(8.05, 0.05)[0], abs=1e-5)
    drawn = graph.until(lambda: [m for a in arrays for m in a.markers if m.ns == "terrain"])
    heights = [point.z for marker in drawn for point in marker.points]
    assert np.ptp(heights) > {"loop": 19.9, "curved": 12 * math.tan(0.2) - 0.01}.get(kind, 0.1)
    assert graph.next(odometry).pose.pose.position.z == approx(own.sample(7, 0)[0], abs=0.01)
