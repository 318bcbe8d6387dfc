"""A vehicle's lifecycle node."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.lifecycle import LifecycleNode, LifecycleNodeMixin, TransitionCallbackReturn
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.parameter_service import ParameterService

from vdsim_ros.errors import VdsimError
from vdsim_ros.ros.middleware import Output, interface
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.ros.nodes.vehicle_topics import VehicleTopics
from vdsim_ros.ros.rclpy_internals import release_state_machine
from vdsim_ros.sim.actions import GiveCommand
from vdsim_ros.sim.fleet_stepper import load_fleet_step
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.topics.graph import MODE_REQUEST, Topic
from vdsim_ros.topics.profiles.autoware import AUTONOMOUS, MANUAL


class VehicleNode(LifecycleNode, ABC):
    """A node that spawns its vehicle on configure, and moves it only while it is active.

    `spawned` marks a node that a service has added to a running scene. The node offers its
    services from `start` on.
    """

    fleet: LocalFleet

    def __init__(
        self, namespace: str, blueprint: str, level: str, autostart: bool, spawned: bool = False
    ) -> None:
        # rclpy never frees that service: each deleted node would leave it in the graph, and 100 kB.
        overrides = [Parameter("start_type_description_service", value=False)] if spawned else []
        Node.__init__(
            self,
            "vehicle",
            namespace=namespace,
            parameter_overrides=overrides,
            start_parameter_services=False,
        )
        self._early_outputs: dict[Topic, Output] = {}
        self._topics: VehicleTopics | None = None
        self._mode_service: Any = None
        self.declare("blueprint", blueprint, "An id or a file; read on configure.")
        self.declare("level", level, "The dynamics level; read on configure.")
        self.declare("autostart", autostart, "Configure and activate at the start.")

    def publish_early(self, topic: Topic) -> None:
        """Before `start`, make a publisher that its configure would make."""
        if self.value("autostart"):
            self._early_outputs[topic] = Output(self, topic)

    def _offer_services(self) -> None:
        self._parameter_services = ParameterService(self)
        LifecycleNodeMixin.__init__(self)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = self._refusing_invalid(service.callback)

    def stop_listening(self) -> None:
        """Destroy the node's subscriptions and services, for good."""
        for subscription in list(self.subscriptions):
            self.destroy_subscription(subscription)
        for service in list(self.services):
            self.destroy_service(service)
        release_state_machine(self)

    def destroy_node(self) -> None:
        self.stop_listening()
        super().destroy_node()

    def declare(self, name: str, default: object, meaning: str) -> None:
        """Declare a parameter of any type, so that `x:=3` serves as well as `x:=3.0`.

        The scene's own checks judge the value later.
        """
        descriptor = ParameterDescriptor(description=meaning, dynamic_typing=True)
        self.declare_parameter(name, default, descriptor)

    def value(self, name: str) -> Any:
        """Return a parameter's value."""
        return self.get_parameter(name).value

    @abstractmethod
    def build_car(self) -> Car:
        """Return the vehicle that the parameters describe, on its terrain."""

    def start(self) -> None:
        """Offer the services. Configure and activate the node too, if `autostart` says so."""
        self._offer_services()
        if self.value("autostart") and self.trigger_configure() == TransitionCallbackReturn.SUCCESS:
            self.trigger_activate()
        while self._early_outputs:  # the configure has failed
            self._early_outputs.popitem()[1].close()

    def _refusing_invalid(
        self, change_state: Callable[[Any, Any], Any]
    ) -> Callable[[Any, Any], Any]:
        """Wrap the service change_state so that it refuses an impossible transition.

        rclpy itself raises on a transition that the state does not have, and never answers.
        """

        def answer(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                self.get_logger().warning(
                    f"transition {request.transition.id} is not possible in this state",
                    throttle_duration_sec=5.0,
                )
                response.success = False
                return response

        return answer

    def _attempt(self, transition: str, work: Callable[[], None]) -> TransitionCallbackReturn:
        """Do a transition's work, and log an exception, which rclpy would swallow silently."""
        try:
            work()
        except Exception as error:
            cause = str(error) if isinstance(error, VdsimError) else traceback.format_exc()
            self.get_logger().error(f"{transition} failed: {cause}")
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        car = self.build_car()
        car.compile()
        if set(self.fleet.world.cars) - {car.name}:
            load_fleet_step()
        self.fleet.mailbox.call(lambda: self.fleet.install(car))
        self._topics = VehicleTopics(self, car, self.fleet.lockstep, self._early_outputs)
        wiring = self._topics.messages.wiring
        if wiring.autoware and car.spec.driver is None:
            service = wiring.topic(MODE_REQUEST)
            self._mode_service = self.create_service(
                interface(service), rooted(service.name), self._set_mode
            )

    def _set_mode(self, request: Any, response: Any) -> Any:
        """Answer Autoware's request for the autonomous or the manual mode."""
        if self._topics and request.mode in (AUTONOMOUS, MANUAL):
            action = GiveCommand(self._topics.car.name, "manual", [request.mode == MANUAL])
            self.fleet.mailbox.call(lambda: self.fleet.apply(action))
            response.success = True
        return response

    def _join(self) -> None:
        if topics := self._topics:
            self.fleet.mailbox.call(lambda: self.fleet.join(topics))

    def _leave(self) -> None:
        if topics := self._topics:
            self.fleet.mailbox.call(lambda: self.fleet.leave(topics.car.name))

    def _close_topics(self) -> None:
        self._leave()
        if self._topics:
            self._topics.close()
        if self._mode_service:
            self.destroy_service(self._mode_service)
        self._topics = self._mode_service = None

    def on_configure(self, state: object) -> TransitionCallbackReturn:
        return self._attempt("configure", self._configure)

    def on_activate(self, state: object) -> TransitionCallbackReturn:
        super().on_activate(state)
        return self._attempt("activate", self._join)

    def on_deactivate(self, state: object) -> TransitionCallbackReturn:
        super().on_deactivate(state)
        return self._attempt("deactivate", self._leave)

    def on_cleanup(self, state: object) -> TransitionCallbackReturn:
        return self._attempt("cleanup", self._close_topics)

    def on_shutdown(self, state: object) -> TransitionCallbackReturn:
        return self._attempt("shutdown", self._close_topics)
