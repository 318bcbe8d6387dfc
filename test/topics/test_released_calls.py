"""Functions that were released with two signatures take both, which the pins cannot express."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from vdsim_ros.message_fields import diagonal_covariance, xyz
from vdsim_ros.topics.bag.reader import BagReader
from vdsim_ros.topics.encoding import encode, odometry, typestore

STRING, ODOMETRY = "std_msgs/msg/String", "nav_msgs/msg/Odometry"


@pytest.mark.parametrize("arguments", ["here", "folder=here", "'sqlite3', here", "'mcap', here"])
def test_the_bag_writer_takes_a_folder_alone_and_plain_rows(arguments):
    digest, data = typestore().hash_rihs01(STRING), encode(STRING, {"data": "hello"})
    definitions = [(STRING, "ros2msg", "string data\n", digest)]
    batch = definitions, [(1, "/chatter", STRING, "cdr", "", digest)], [(1, 5, data)]
    program = "import pathlib, vdsim_ros.topics.scribe as scribe; here = pathlib.Path.cwd()"
    command = [sys.executable, "-c", f"{program}; scribe.main({arguments})"]
    printed = subprocess.check_output(command, input=pickle.dumps(batch), timeout=60)
    assert printed == b"\n"
    with BagReader(Path.cwd()) as bag:
        [(connection, when, stored)] = bag.messages(bag.connections)
    assert (connection.topic, when, stored) == ("/chatter", 5, data)


def test_further_keywords_of_odometry_belong_to_the_twist():
    pose, twist = {"position": xyz(1, 2)}, {"linear": xyz(3)}
    fields = odometry("odom", "base", pose, twist, covariance=diagonal_covariance(*[2] * 6))
    assert fields.keys() == odometry(parent="odom", child="base", pose=pose, twist=twist).keys()
    message = typestore().deserialize_cdr(encode(ODOMETRY, fields), ODOMETRY)
    assert (message.pose.pose.position.y, message.twist.twist.linear.x) == (2, 3)
    assert (message.pose.covariance.any(), message.twist.covariance[0]) == (False, 4)
