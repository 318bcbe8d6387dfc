"""Making and removing the lifecycle nodes of a process's vehicles."""

import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from vdsim_ros.errors import InputError
from vdsim_ros.ros.middleware import Services
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.ros.nodes.vehicle_node import VehicleNode
from vdsim_ros.ros.startup.plan import Request
from vdsim_ros.ros.startup.ros_setup import is_available
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.export import entry_of
from vdsim_ros.spec.scene.resolve import in_scene, load_scene, load_vehicle
from vdsim_ros.topics import graph
from vdsim_ros.topics.wiring import RosNames

_USUALLY_HEARD = graph.ODOM, graph.CONTACT_STATE, graph.GROUND_TRUTH, graph.JOINT_STATES
_MOST_DESTROYED = 40  # nodes, when the process ends
_left_to_the_exit: list[VehicleNode] = []


class FleetVehicle(VehicleNode):
    """The node of a vehicle in a scene.

    Each configure but the automatic first one reads the scene and the parts again.
    """

    def __init__(self, car: Car, fleet: LocalFleet, request: Request | None) -> None:
        spec, spawned = car.spec, request is None
        super().__init__(
            rooted(RosNames(spec).namespace), spec.blueprint, spec.level, spec.autostart, spawned
        )
        self.fleet = fleet
        self._first = car
        self._request = request
        self._starting = False

    def start(self) -> None:
        self._starting = True
        super().start()
        self._starting = False

    def build_car(self) -> Car:
        first, keys = self._first, ("blueprint", "level")
        changes = {
            key: self.value(key) for key in keys if self.value(key) != getattr(first.spec, key)
        }
        if self._starting and not changes:
            return first
        if self._request is None:  # it was spawned, and no file holds it
            written = from_python(entry_of(first.spec) | changes, Source(None, "parameters"))
            scene = first.environment.scene
            spec = load_vehicle(written, first.terrain.spec, scene.road)
            return Car(in_scene(spec, scene.scenario), first.environment)
        options = self._request.options
        settings = {**options.settings, **{f"{first.name}.{key}": changes[key] for key in changes}}
        scene = load_scene(self._request.scene, replace(options, settings=settings))
        for spec in scene.fleet:
            if spec.name == first.name:
                return Car(spec, first.environment)
        raise InputError(f"{self._request.scene}: {first.name} is no longer in the fleet")


class NodeManager:
    """The vehicle nodes of one process, and the thread that answers their services.

    Once `services` has started, call `open` and `remove` through it.
    """

    def __init__(self, fleet: LocalFleet) -> None:
        self._fleet, self.services = fleet, Services()
        self.nodes: dict[str, FleetVehicle] = {}

    def open_scene(
        self, cars: Sequence[Car], request: Request, is_cancelled: Callable[[], bool]
    ) -> None:
        """Start the nodes of the vehicles that the scene's file holds.

        For each acknowledgement, Fast DDS searches the process's writers in the order of their
        creation. So the topics that usually have subscribers come before any node's services.
        """

        def each_car() -> Iterator[Car]:
            return takewhile(lambda _: not is_cancelled(), cars)

        for car in each_car():
            self.nodes[car.name] = FleetVehicle(car, self._fleet, request)
        for topic in _USUALLY_HEARD:
            for car in each_car() if is_available(topic.package) else ():
                self.nodes[car.name].publish_early(RosNames(car.spec).topic(topic))
        for car in each_car():
            self._start(self.nodes[car.name])

    def open(self, car: Car, request: Request | None = None) -> None:
        """Start a vehicle's node. Give `request` for a vehicle that the scene's file holds."""
        self.nodes[car.name] = FleetVehicle(car, self._fleet, request)
        self._start(self.nodes[car.name])

    def _start(self, node: FleetVehicle) -> None:
        node.start()
        self.services.executor.add_node(node)

    def remove(self, name: str) -> None:
        """Destroy the node of a vehicle that has been deleted from the world."""
        if name in self.nodes:
            self.services.executor.remove_node(self.nodes[name])
            self.nodes.pop(name).destroy_node()
            gc.collect()

    def close(self) -> None:
        """Destroy all nodes, unless they are so many that they are better left to the exit.

        Each endpoint that goes alone costs a search of all others, and a message that lists them.
        Fast DDS searches all of the process's readers for each writer that goes, so those go first.
        """
        if len(self.nodes) > _MOST_DESTROYED:
            _left_to_the_exit.extend(self.nodes.values())
            return
        for node in self.nodes.values():
            node.stop_listening()
        for node in self.nodes.values():
            node.destroy_node()
