import pytest

from vdsim_ros.ros.startup.ros_setup import prepare_ros

prepare_ros()  # the test modules import the message packages


@pytest.fixture
def graph():
    from support.ros import own_graph

    with own_graph() as graph:
        yield graph
