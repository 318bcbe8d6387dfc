"""The topics under /vdsim, which hold what is needed to simulate a recorded run again."""

import json
import platform
from typing import Any

from vdsim_ros import __version__
from vdsim_ros.fingerprint import build_fingerprint
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.topics.encoding import Template, encode, slot
from vdsim_ros.topics.graph import Topic

FORMAT_VERSION = 1
NAMESPACE = "/vdsim/"
SCENE_FILE = "scene.yaml"
"""The scene is stored under this name in the bag's folder, beside the files that it refers to."""

RUN = Topic(f"{NAMESPACE}run", "std_msgs/msg/String", depth=1, latched=True)
"""Its one message is JSON with `version`, `build`, `name`, `rate`, the names of the `signals`, and
the `scene` as YAML. If topics were left out, `excluded` has the patterns."""
ACTIONS = Topic(f"{NAMESPACE}actions", RUN.type, depth=100)
"""Each message is JSON with an `Action`'s fields, its `number`, its `tick`, and whether it came
`early`, before that tick's signals were recorded. The last action's kind is `END`."""
END = "end"
SIGNALS = Topic(f"{NAMESPACE}signals/", "std_msgs/msg/Float64MultiArray")
"""With a vehicle's name appended, this topic carries that vehicle's signals at every tick.

A scene without vehicles has one for each actor instead, with the signals of `ACTOR_ROW`."""
ACTOR_ROW: tuple[str, ...] = ("x", "y", "z", "yaw", "speed")


def build() -> str:
    """Describe what the bits of a run depend on: our version and code, the processor and libc."""
    return (
        f"{__version__} {build_fingerprint()} {platform.machine()} {' '.join(platform.libc_ver())}"
    )


def nanoseconds(ticks: int, rate: float) -> int:
    """Return the duration of this many ticks at `rate`, which is in Hz."""
    return round(ticks * 1e9 / rate)


def json_message(content: dict[str, Any]) -> bytes:
    """Encode a dict as the JSON text of a `RUN` or `ACTIONS` message."""
    return encode(RUN.type, {"data": json.dumps(content)})


def row_message(row: Doubles) -> bytes:
    """Encode one vehicle's row of signals as a `SIGNALS` message, whose `layout` is left empty."""
    return encode(SIGNALS.type, {"data": row})


def row_template(length: int) -> Template:
    """Return a template that encodes rows of this length as `row_message` does, but faster."""
    return Template(SIGNALS.type, {"data": [slot(index) for index in range(length)]})
