"""The topics under /vdsim, which make a bag of ours enough to simulate its run again."""

import json
import platform
import struct
from typing import Any

from vdsim_ros import __version__
from vdsim_ros.fingerprint import build_fingerprint
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.topics.graph import Topic

FORMAT_VERSION = 1
NAMESPACE = "/vdsim/"
SCENE_FILE = "scene.yaml"
"""In the bag's folder, beside the files that it names."""

RUN = Topic(f"{NAMESPACE}run", "std_msgs/msg/String", depth=1, latched=True)
"""JSON: `version`, `build`, `name`, `rate`, the names of the `signals`, and the `scene` as YAML."""
ACTIONS = Topic(f"{NAMESPACE}actions", RUN.type, depth=100)
"""JSON: an `Action`'s fields, its `number`, its `tick`, and whether it came `early`, before that
tick's signals were taken. The last one's kind is `END`."""
END = "end"
SIGNALS = Topic(f"{NAMESPACE}signals/", "std_msgs/msg/Float64MultiArray")
"""With a vehicle's name added: its row at every tick."""

_CDR = b"\0\1\0\0"  # little-endian


def build() -> str:
    """What the bits of a run depend on."""
    return (
        f"{__version__} {build_fingerprint()} {platform.machine()} {' '.join(platform.libc_ver())}"
    )


def nanoseconds(ticks: int, rate: float) -> int:
    return round(ticks * 1e9 / rate)


def json_message(content: dict[str, Any]) -> bytes:
    text = json.dumps(content).encode() + b"\0"
    return _CDR + struct.pack("<I", len(text)) + text


def row_message(row: Doubles) -> bytes:
    """With an empty layout."""
    return _CDR + struct.pack("<8xI4x", len(row)) + row.tobytes()
