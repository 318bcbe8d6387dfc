"""Messages as CDR bytes.

A message is written as a dict of the fields that are not zero. One that is sent again and again
becomes a `Template`: encoded once with marks in it, which are then overwritten in place.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from transforms3d.euler import euler2quat

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.topics.graph import INTERFACES

Message = Mapping[str, Any]
Encoder = Callable[[Doubles, int], bytes]
"""From some values and a stamp to a message."""

# No text or real value has these bits: 0xFF is not UTF-8, and the doubles are below -1e307.
_SLOT_MARK, _STAMP_MARK = 0xFFE5_A5FF, (-0x5A01, 0xFFA5_FFA5)
STAMP: Message = {"sec": _STAMP_MARK[0], "nanosec": _STAMP_MARK[1]}
"""Stands for the time in a template."""


def slot(index: int) -> float:
    """Stands for `values[index]` in a template."""
    return float(np.uint64(_SLOT_MARK << 32 | index).view(np.float64))


def header(frame: str) -> Message:
    return {"stamp": STAMP, "frame_id": frame}


def time_of(stamp: int) -> Message:
    """`stamp` is in nanoseconds."""
    return {"sec": stamp // 10**9, "nanosec": stamp % 10**9}


def diagonal(*deviations: float) -> Doubles:
    """A covariance matrix, flat."""
    return np.diag(np.square(deviations, dtype=float)).ravel()


def odometry(
    parent: str, child: str, pose: Message, twist: Message, pose_covariance: Any = None, **more: Any
) -> Message:
    """`more` joins the twist."""
    moving = {
        "pose": {"pose": pose, "covariance": pose_covariance},
        "twist": {"twist": twist, **more},
    }
    return {"header": header(parent), "child_frame_id": child, **moving}


def xyz(*values: float) -> Message:
    """A point or vector; with four values, a quaternion."""
    return dict(zip("xyzw", values, strict=False))


def orientation_of(roll: float, pitch: float, yaw: float) -> Message:
    """Return the quaternion for rotations about the fixed x, y and z axes in turn, in radians."""
    w, x, y, z = euler2quat(roll, pitch, yaw).tolist()
    return xyz(x, y, z, w)


def heading(yaw: float) -> Message:
    """Return the quaternion for a rotation about z, in radians."""
    return orientation_of(0.0, 0.0, yaw)


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in sorted(INTERFACES.glob("*/msg/*.msg")):
        name = f"{path.parts[-3]}/msg/{path.stem}"
        if name not in store.types:
            store.register(get_types_from_msg(path.read_text(), name))
    return store


def _field(description: Any, value: Any) -> Any:
    kind, detail = description
    if kind == Nodetype.NAME:
        return _build(detail, value or {})
    if kind == Nodetype.BASE:
        return ("" if detail[0] == "string" else 0) if value is None else value
    element, length = detail
    if value is None:
        value = [0] * length if kind == Nodetype.ARRAY else []
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        return np.array(value, dtype=element[1][0])
    return [_field(element, item) for item in value]


def _build(type_name: str, message: Message) -> Any:
    store = typestore()
    if type_name.endswith("/Quaternion") and not message:
        message = {"w": 1.0}
    fields = {name: _field(kind, message.get(name)) for name, kind in store.fielddefs[type_name][1]}
    if strays := message.keys() - fields.keys():
        raise KeyError(f"{type_name} has no field {strays.pop()!r}")
    return store.types[type_name](**fields)


def encode(type_name: str, message: Message) -> bytes:
    return bytes(typestore().serialize_cdr(_build(type_name, message), type_name))


class Template:
    def __init__(self, type_name: str, message: Message) -> None:
        data = encode(type_name, message)
        # CDR aligns from the end of its four-byte header.
        padded = np.frombuffer(bytes(4) + data + bytes(-(len(data) + 4) % 8), np.uint8).copy()
        self._bytes = padded[4 : 4 + len(data)]
        self._doubles, self._words = padded.view(np.float64), padded.view(np.int32)
        bits = padded.view(np.uint64)
        self._slots = np.flatnonzero(bits >> np.uint64(32) == _SLOT_MARK)
        self._sources = (bits[self._slots] & np.uint64(0xFFFF_FFFF)).astype(np.intp)
        marked = (self._words[:-1] == _STAMP_MARK[0]) & (
            padded.view(np.uint32)[1:] == _STAMP_MARK[1]
        )
        seconds = np.flatnonzero(marked)
        self._seconds = int(seconds[0]) if len(seconds) == 1 else seconds  # an int is quicker
        self._nanoseconds = self._seconds + 1
        self._has_stamp = len(seconds) > 0

    def fill(self, values: Doubles, stamp: int) -> bytes:
        """`stamp` is in nanoseconds."""
        self._doubles[self._slots] = values[self._sources]
        if self._has_stamp:
            self._words[self._seconds], self._words[self._nanoseconds] = divmod(stamp, 10**9)
        return self._bytes.tobytes()
