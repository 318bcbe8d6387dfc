"""A fleet that is too large for all its subscribers to be counted at once."""

from nav_msgs.msg import Odometry
from std_msgs.msg import Float32

from vdsim_ros.ros.nodes.local_fleet import _MOST_RECOUNTED


def test_a_late_subscriber_or_a_wrong_publisher_is_noticed_for_every_vehicle(graph):
    names = [f"car_{number}" for number in range(2 * _MOST_RECOUNTED + 1)]
    fleet = [{"name": name, "level": "K", "start": {"y": 5 * n}} for n, name in enumerate(names)]
    simulator = graph.scene(*fleet)
    graph.next(graph.listen(Odometry, "/car_0/odom"))
    streams = [graph.listen(Odometry, f"/{name}/ground_truth") for name in names]
    graph.until(lambda: all(streams))
    assert [round(heard[0].pose.pose.position.y / 5) for heard in streams] == [*range(len(names))]
    graph.node.create_publisher(Float32, f"/{names[-1]}/brake", 1)
    graph.until(lambda: f"/{names[-1]}/brake as std_msgs/msg/Float32" in simulator.output)
    assert simulator.interrupt() == 0
    graph.until(lambda: graph.node.get_node_names() == ["tester"])
