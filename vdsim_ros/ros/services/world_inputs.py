"""The world's parameter `mu_scale`, and rviz's `/initialpose`."""

from dataclasses import replace
from functools import partial
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from vdsim_ros.errors import InputError
from vdsim_ros.ros.middleware import interface
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.services.entities import Entities
from vdsim_ros.sim.actions import ScaleFriction
from vdsim_ros.topics.graph import INITIAL_POSE, INITIAL_POSE_3D, SET_POSE
from vdsim_ros.topics.wiring import RosNames


def offer_mu_scale(node: Node, entities: Entities) -> None:
    """Declare the parameter `mu_scale`, and scale the friction whenever it is set."""

    def change(parameters: list[Any]) -> Any:
        try:
            for each in parameters:
                if each.name == "mu_scale":
                    entities.apply(ScaleFriction(each.value))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    about = ParameterDescriptor(description="Scales all friction.", dynamic_typing=True)
    scale = entities.world.mu_scale
    if (first := node.declare_parameter("mu_scale", scale, about).value) != scale:
        entities.apply(ScaleFriction(first))
    node.add_on_set_parameters_callback(change)


def offer_initial_poses(node: Node, entities: Entities) -> None:
    """Subscribe to the topics that teleport vehicles.

    /initialpose moves the first vehicle that has no scripted driver, or else the first of all.
    Under `localization: external` the initial poses are left to the user's localizer.
    """

    def teleport(name: str, message: Any) -> None:
        pose = getattr(message.pose, "pose", message.pose)  # with a covariance, or without
        try:
            entities.teleport(name, message.header.frame_id, pose)
        except InputError as error:
            node.get_logger().warning(f"{name} was not moved: {error}", throttle_duration_sec=1.0)

    if not (fleet := [RosNames(spec) for spec in entities.world.scene.fleet]):
        return
    driven = [wiring for wiring in fleet if wiring.spec.driver is None]
    first = (driven or fleet)[0]
    names = {} if any(each.drifts for each in fleet) else {"/initialpose": first.spec.name}
    for wiring in (each for each in driven if not each.drifts):
        for topic in (INITIAL_POSE, *[INITIAL_POSE_3D] * wiring.autoware):
            names[wiring.topic(topic).name] = wiring.spec.name
    topics = {replace(INITIAL_POSE, name=topic): name for topic, name in names.items()}
    topics |= {
        each.topic(topic): each.spec.name for each in fleet for topic in each.named(SET_POSE)
    }
    for topic, name in topics.items():
        node.create_subscription(interface(topic), rooted(topic.name), partial(teleport, name), 1)
