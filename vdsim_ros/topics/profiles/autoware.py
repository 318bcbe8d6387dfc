"""The command profile `autoware`. `topics/autoware.py` has the reports that go with it."""

from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.spec.scene.stack import Rig
from vdsim_ros.topics.graph import Topic
from vdsim_ros.topics.profiles.profile import Command, CommandProfile, Reader

# These are constants of autoware_vehicle_msgs.
NEUTRAL, DRIVE, REVERSE, PARK = 1, 2, 20, 22  # GearCommand
_REVERSE_2, _LAST_GEAR = 21, 24
AUTONOMOUS, MANUAL = 1, 4  # ControlModeCommand
OFF, ON = 1, 2  # HazardLightsCommand
LEFT, RIGHT = 2, 3  # TurnIndicatorsCommand

_COMMAND, _MESSAGES = "control/command", "autoware_vehicle_msgs/msg"


class AutowareProfile(CommandProfile):
    """Autoware's vehicle interface: a steering angle and an acceleration, a gear and lights."""

    def subscriptions(self) -> dict[Topic, Reader]:
        return {
            Topic(f"{_COMMAND}/control_cmd", "autoware_control_msgs/msg/Control"): _read_control,
            Topic(f"{_COMMAND}/gear_cmd", f"{_MESSAGES}/GearCommand"): _read_gear,
        }

    def switches(self) -> dict[Topic, Reader]:
        indicators = Topic(f"{_COMMAND}/turn_indicators_cmd", f"{_MESSAGES}/TurnIndicatorsCommand")
        hazards = Topic(f"{_COMMAND}/hazard_lights_cmd", f"{_MESSAGES}/HazardLightsCommand")
        engage = Topic("vehicle/engage", f"{_MESSAGES}/Engage")
        return {
            indicators: _read_turn_indicators,
            hazards: lambda message, rig: ("hazard_lights", [message.command == ON]),
            engage: lambda message, rig: ("engage", [bool(message.engage)]),
        }


def _read_control(message: Any, rig: Rig) -> Command:
    return "autoware", [message.lateral.steering_tire_angle, message.longitudinal.acceleration]


def _read_gear(message: Any, rig: Rig) -> Command:
    """Reduce Autoware's gears to a direction, since the gearbox is automatic."""
    if (gear := message.command) > _LAST_GEAR:
        raise InputError(f"gear_cmd was dropped: expected a gear up to {_LAST_GEAR}, got {gear}")
    if gear in (REVERSE, _REVERSE_2):
        return "gear", [-1]
    if gear <= NEUTRAL or gear == PARK:
        return "gear", [0, gear == PARK]
    return "gear", [1]


def _read_turn_indicators(message: Any, rig: Rig) -> Command:
    return "turn_indicators", [(message.command == LEFT) - (message.command == RIGHT)]
