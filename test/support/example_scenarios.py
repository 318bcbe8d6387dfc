"""The scenarios in `examples/`, and variants of one in which the ego has actions of its own."""

import shutil
import sys

from support.commands import write
from support.driving import ROOT

SCENARIOS = ROOT / "examples" / "scenarios"
MY_CAR = ROOT / "examples" / "my_car.yaml"
EMERGENCY_BRAKE = sys.executable, ROOT / "examples" / "emergency_brake.py"
LANE_WIDTH = 3.5

ACTIVATE = (
    '<ControllerAction><ActivateControllerAction lateral="true" longitudinal="true"/>'
    "</ControllerAction>"
)
TO_THE_RIGHT_LANE = """<LateralAction><LaneChangeAction>
    <LaneChangeActionDynamics dynamicsShape="sinusoidal" dynamicsDimension="time" value="3"/>
    <LaneChangeTarget><AbsoluteTargetLane value="-2"/></LaneChangeTarget>
    </LaneChangeAction></LateralAction>"""


def copy_to(folder):
    """Copy the scenarios and their roads into a folder, under the paths that they have here."""
    for name in ("examples/scenarios", "config/roads"):
        shutil.copytree(ROOT / name, folder / name)


def follow(*points):
    """Return the action of following a line through points of x and y."""
    vertices = "".join(
        f'<Vertex><Position><WorldPosition x="{x}" y="{y}"/></Position></Vertex>' for x, y in points
    )
    return f"""<RoutingAction><FollowTrajectoryAction>
        <TrajectoryRef><Trajectory name="line" closed="false">
        <Shape><Polyline>{vertices}</Polyline></Shape></Trajectory></TrajectoryRef>
        <TimeReference><None/></TimeReference><TrajectoryFollowingMode followingMode="follow"/>
        </FollowTrajectoryAction></RoutingAction>"""


def standing_car(actions, name="variant.xosc"):
    """Write `standing_car.xosc` with the ego's private `actions`, by their start times."""
    events = "".join(
        f"""<Maneuver name="at {time}"><Event name="at {time}" priority="parallel">
        <Action name="action"><PrivateAction>{action}</PrivateAction></Action>
        <StartTrigger><ConditionGroup><Condition name="time" delay="0" conditionEdge="none">
        <ByValueCondition><SimulationTimeCondition rule="greaterOrEqual" value="{time}"/>
        </ByValueCondition></Condition></ConditionGroup></StartTrigger></Event></Maneuver>"""
        for time, action in actions.items()
    )
    story = f"""<Story name="story"><Act name="act">
        <ManeuverGroup name="group" maximumExecutionCount="1">
        <Actors selectTriggeringEntities="false"><EntityRef entityRef="Ego"/></Actors>
        {events}</ManeuverGroup></Act></Story>"""
    text = (SCENARIOS / "standing_car.xosc").read_text().replace('path="', f'path="{SCENARIOS}/')
    return write(name, text.replace("</Init>", f"</Init>{story}" if actions else "</Init>"))
