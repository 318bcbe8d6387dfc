"""Where a scene's entities start, for the views and the scenery that are laid out around them."""

from collections.abc import Sequence
from dataclasses import replace

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.scenario.story_player import StoryPlayer
from vdsim_ros.sim.scenario.storyboard import Storyboard
from vdsim_ros.sim.traffic.actor_set import ActorSet
from vdsim_ros.sim.vehicle.car import Car


def entity_starts(environment: Environment) -> dict[str, Doubles]:
    """Return the x, y, z and yaw of each entity that a scenario's initial actions place."""
    if (scenario := environment.scene.scenario) is None:
        return {}
    actors = ActorSet(environment)
    StoryPlayer(replace(scenario, vehicles=()), environment, actors, Storyboard(), {})
    poses = zip(actors.names, actors.signals[:, :4], strict=True)
    return {name: pose for name, pose in poses if name in scenario.actor_specs}


def start_places(environment: Environment, cars: Sequence[Car]) -> list[tuple[float, float]]:
    """Return the x and y of the vehicles' starts, or else of the entities', or else the origin."""
    starts = [car.start for car in cars] or entity_starts(environment).values()
    return [(float(start[0]), float(start[1])) for start in starts] or [(0.0, 0.0)]
