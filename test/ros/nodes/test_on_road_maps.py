"""A road map as the ground under ROS: for Autoware, for GetGridMap and for a lone vehicle."""

import csv
import math
import shutil
from xml.etree import ElementTree

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from pyproj import Transformer
from pytest import approx
from sensor_msgs.msg import NavSatFix
from tf2_msgs.msg import TFMessage

from support.busy_roads import LOWER, UPPER, flyover
from support.commands import write
from support.driving import reference
from support.grid_maps import cell, get_map
from support.ros import VEHICLE, at_one_stamp, numbers


def test_autoware_takes_its_height_and_its_fix_from_the_users_map(graph):
    """The heights are the Lanelet2 library's, and the latitudes those in the map's file."""
    write("map/map_projector_info.yaml", "{projector_type: MGRS, mgrs_grid: 54SVE}")
    road = shutil.copy(reference("roads/lanelet2/autoware_kashiwanoha.osm"), "map/lanelet2_map.osm")
    with reference("roads/lanelet2/lanelets.csv").open() as file:
        lanelets = [row for row in csv.DictReader(file) if row["file"].startswith("autoware")]
    odometry = graph.listen(Odometry, "/localization/kinematic_state")
    frames, fixes = graph.listen(TFMessage, "/tf"), graph.listen(NavSatFix, "/gnss")
    graph.up("autoware", "--set", f"road={road}", "--set", "sensors=[{type: gnss, rate: 40}]")
    placer = graph.publisher(PoseWithCovarianceStamped, "/initialpose3d")

    def place(x, y, z, yaw=0.0):
        message = PoseWithCovarianceStamped()
        message.header.frame_id, pose = "map", message.pose.pose
        pose.position.x, pose.position.y, pose.position.z = x, y, z
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)

        def arrived():
            return (
                odometry and math.dist(numbers(odometry[-1].pose.pose.position)[:2], (x, y)) < 0.01
            )

        graph.send_until(placer, message, arrived)
        graph.step_until(lambda: frames and fixes, odometry, frames, fixes)
        return at_one_stamp(graph, odometry, frames, fixes)

    for number, lanelet in enumerate(lanelets[::6]):
        x, y, z = (float(lanelet[f"start_{axis}"]) for axis in "xyz")
        state, tf, _ = place(x, y, z if number % 2 else 0.0)
        assert state.pose.pose.position.z == approx(z, abs=0.05), lanelet
        assert numbers(tf.transforms[0].transform.translation) == numbers(state.pose.pose.position)

    node = ElementTree.parse(road).find("node")
    tags = {each.get("k"): each.get("v") for each in node}
    *_, fix = place(float(tags["local_x"]), float(tags["local_y"]), 0.0)
    expected = float(node.get("lat")), float(node.get("lon"))
    assert (fix.latitude, fix.longitude) == approx(expected, abs=2e-7)  # 2 cm
    assert fix.altitude == approx(float(tags["ele"]), abs=0.05)


def test_the_terrain_service_and_a_lone_vehicle_have_the_worlds_road(graph):
    graph.scene({}, road=flyover(), terrain={"mu": 0.8, "verge_mu": 0.5})
    grid = get_map(graph, 500, 700, (40, 40))
    spots = (490.05, 700.05), (500.05, 700.05), (500.05, 690.05)
    assert [cell(grid, "elevation", *spot) for spot in spots] == approx([LOWER, UPPER, UPPER])
    assert [cell(grid, "friction", 485.05, y) for y in (700.05, 705.05)] == approx([0.8, 0.4])
    whole = get_map(graph).info
    assert whole.length_x >= 200 and whole.pose.position.x == approx(500, abs=10)

    odometry, fixes = graph.listen(Odometry, "/lone/odom"), graph.listen(NavSatFix, "/lone/gnss")
    settings = "set:=['start={x: 500, y: 700, z: 21}', 'sensors=[{type: gnss}]']"
    lone = graph.start(*VEHICLE, "-r", "__ns:=/lone", "-p", "world_timeout:=60.0", "-p", settings)
    graph.until(lambda: (odometry and fixes) or "failed" in lone.output)
    assert "joined /world: following /clock on road ground" in lone.output
    assert numbers(odometry[-1].pose.pose.position) == approx([500, 700, LOWER], abs=0.01)
    # In UTM zone 54 north, the square 54SVE begins 400 km east and 3,900 km north.
    expected = Transformer.from_crs("EPSG:32654", "EPSG:4326").transform(400_500, 3_900_700)
    assert (fixes[-1].latitude, fixes[-1].longitude) == approx(expected, abs=1e-7)
