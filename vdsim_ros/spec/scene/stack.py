"""The keys that connect a vehicle to someone's autonomy stack."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, field_validator, model_validator

from vdsim_ros.spec.core.keys import KeyProblem, Model, RosName, Switch, key, ros_name
from vdsim_ros.spec.scene.sensors import Offset

Profile = Literal["pedals", "ackermann", "twist", "twist_stamped", "autoware", "wheel_torques"]
DEFAULT_TIMEOUT = 0.5  # s, for every profile but pedals


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _off_is_zero(value: Any) -> Any:
    return 0.0 if str(value).lower() in ("off", "false", "never") else value


class Lockstep(Model):
    """Time stands still after each period, until every vehicle's controller has answered."""

    period: float | None = key(
        "A whole number of ticks; as near to 0.02 as can be if left out.", "s", None, gt=0, le=1e3
    )
    timeout: float = key("Wall time to wait for an answer.", "s", 5.0, gt=0)
    start_timeout: float = key("Wall time to wait for a controller to appear.", "s", 60.0, gt=0)
    settle: float = key(
        "Wall time between the states and /clock, in which a stack takes the states in.",
        "s",
        0.0,
        ge=0,
        le=1,
    )
    enabled: Switch = key("`false` keeps these settings for `--lockstep`.", "", True)

    def ticks(self, rate: float) -> int:
        return max(round((self.period or 0.02) * rate), 1)


class FrameNames(Model):
    odom: RosName = key("The odometry's frame; `map` leaves it out of TF.", "", "odom")
    base: RosName = key("The frame that odometry and ground truth follow.", "", "base_link")


class RosKeys(Model):
    namespace: str | None = key("Its name if left out.", "", None)
    remap: dict[str, RosName] = key("New names for its topics.", "", {})
    tf: Literal["prefixed", "namespaced", "plain"] = key(
        "Frames as `<name>/odom` on /tf, bare on its own `tf`, or bare on /tf.", "", "prefixed"
    )
    frames: FrameNames = key("Names of frames.", "", FrameNames.model_construct())
    base_offset: Offset = key(
        "Of the base frame, from the ground under the rear axle.", "", Offset.model_construct()
    )
    description: Literal["own", "external"] = key(
        "`external`: you publish the URDF, and the frames below the base.", "", "own"
    )
    joints: dict[str, str] = key("New names for its joints.", "", {})
    localization: Literal["exact", "external"] = key(
        "`external`: you publish map → odom and /map, and `odom` drifts.", "", "exact"
    )
    odom_tf: Switch = key("Whether it sends odom → base.", "", True)

    @field_validator("namespace")
    @classmethod
    def _bare_namespace(cls, name: str) -> str:
        return name.strip("/") and ros_name(name.strip("/"))


class Rig(Model):
    """The keys of a fleet entry that say how it is commanded, seen and judged."""

    commands: Annotated[list[Profile], BeforeValidator(_listed)] = key(
        "What it listens to; one or a list.", "", ["pedals"], min_length=1
    )
    command_timeout: Annotated[float | None, BeforeValidator(_off_is_zero)] = key(
        f"Then it brakes; 0 is never. If left out, {DEFAULT_TIMEOUT:g}, and never for pedals.",
        "s",
        None,
        ge=0,
        le=1e6,
    )
    on_collision: Literal["report", "stop", "end"] = key(
        "Drive on, stand still until it is reset, or end the run as failed.", "", "report"
    )
    track_walls: Switch = key("Whether it sees and hits its track's edges.", "", True)
    process: RosName | None = key("Entries with the same word share a process.", "", None)
    ros: RosKeys = key("Its names in the ROS graph.", "", RosKeys.model_construct())

    @model_validator(mode="after")
    def _one_cmd_vel(self) -> "Rig":
        if {"twist", "twist_stamped"} <= set(self.commands):
            raise KeyProblem("cmd_vel has one type: give twist or twist_stamped", "commands")
        return self
