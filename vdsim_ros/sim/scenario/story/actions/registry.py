"""The table of a story's actions."""

from typing import Any

from vdsim_ros.formats.openscenario import action_plans as plans
from vdsim_ros.formats.openscenario.positions import RoutePlan
from vdsim_ros.sim.scenario.story.actions import lateral, routing, settings, speed
from vdsim_ros.sim.scenario.story.actions.action import StoryAction
from vdsim_ros.sim.scenario.story.actions.distance import KeepDistance
from vdsim_ros.sim.scenario.story.actions.synchronize import Synchronize

STORY_ACTIONS: dict[type, type[StoryAction[Any]]] = {
    plans.SpeedPlan: speed.ReachSpeed,
    plans.SpeedProfilePlan: speed.FollowSpeedProfile,
    plans.DistancePlan: KeepDistance,
    plans.SynchronizePlan: Synchronize,
    plans.LaneChangePlan: lateral.TakeLane,
    plans.LaneOffsetPlan: lateral.TakeOffset,
    RoutePlan: routing.TakeRoute,
    plans.DestinationPlan: routing.TakeWayTo,
    plans.FollowPlan: routing.FollowTrajectory,
    plans.PlacePlan: settings.PutEntity,
    plans.DeletePlan: settings.Remove,
    plans.ControllerPlan: settings.SetController,
    plans.VariablePlan: settings.SetVariable,
    plans.FrictionPlan: settings.SetRoadFriction,
    plans.IdlePlan: settings.Idle,
}
"""Each kind's class, by the type of its data."""
