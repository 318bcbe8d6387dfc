"""The outlines of a run's vehicles and actors, which its logs do not have."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from vdsim_ros.spec.scene.actors import MOST_ACTORS, ActorSpec
from vdsim_ros.spec.scene.keys import Scene, VehicleSpec


@dataclass(frozen=True)
class BodyOutline:
    """The rectangle of a vehicle or an actor, in metres."""

    kind: str
    """This is an actor's kind, or `vehicle`."""
    center: float
    """How far the rectangle's middle is ahead of the origin."""
    length: float
    width: float
    changed: bool = False
    """Whether something of the same name had another outline earlier in the run."""


def outline_of(spec: VehicleSpec | ActorSpec) -> BodyOutline:
    """Return the outline with which a vehicle or an actor collides."""
    if isinstance(spec, ActorSpec):
        return BodyOutline(spec.keys.kind, *spec.keys.box[:3])
    chassis = spec.parts.chassis
    return BodyOutline("vehicle", chassis.middle, chassis.length, chassis.width)


def scene_outlines(scene: Scene) -> dict[str, BodyOutline]:
    """Return the outline of each vehicle and actor of a scene, by its name."""
    specs: list[VehicleSpec | ActorSpec] = [*scene.fleet, *scene.actors]
    return {spec.name: outline_of(spec) for spec in specs}


class SpawnedOutlines:
    """The outlines that differ from the scene's, because something was spawned during the run."""

    def __init__(self, scene: Scene) -> None:
        self._of_scene = scene_outlines(scene)
        self.by_name: dict[str, BodyOutline] = {}

    def note(self, specs: Iterable[VehicleSpec | ActorSpec]) -> None:
        """Keep the outlines of these, unless they are known already or there are too many."""
        for spec in specs:
            outline = outline_of(spec)
            known = self.by_name.get(spec.name) or self._of_scene.get(spec.name)
            if known and replace(known, changed=False) != outline:
                self.by_name[spec.name] = replace(outline, changed=True)
            elif not known and len(self.by_name) < MOST_ACTORS:
                self.by_name[spec.name] = outline
