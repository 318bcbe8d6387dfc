"""Making and removing the lifecycle nodes of a process's vehicles."""

import gc
from dataclasses import replace

from vdsim_ros.errors import InputError
from vdsim_ros.ros.middleware import Services
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.ros.nodes.vehicle_node import VehicleNode
from vdsim_ros.ros.startup.plan import Request
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.export import entry_of
from vdsim_ros.spec.scene.resolve import in_scene, load_scene, load_vehicle
from vdsim_ros.topics.wiring import RosNames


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

    def open(self, car: Car, request: Request | None = None) -> None:
        """Start a vehicle's node. Give `request` for a vehicle that the scene's file holds."""
        node = self.nodes[car.name] = FleetVehicle(car, self._fleet, request)
        node.start()
        self.services.executor.add_node(node)

    def remove(self, name: str) -> None:
        """Destroy the node of a vehicle that has been deleted from the world."""
        if name in self.nodes:
            self.services.executor.remove_node(self.nodes[name])
            self.nodes.pop(name).destroy_node()
            gc.collect()

    def close(self) -> None:
        """Destroy all nodes.

        Fast DDS searches all of the process's readers for each writer that goes, so those go first.
        """
        for node in self.nodes.values():
            node.stop_listening()
        for node in self.nodes.values():
            node.destroy_node()
