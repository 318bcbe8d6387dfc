"""The encoder that turns messages into CDR, the bytes that DDS and bags carry.

A message is written as a dict of the fields that are not zero. A message that is sent repeatedly
becomes a `Template`, which is encoded once with placeholders that are then overwritten in place.
"""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from vdsim_ros.message_fields import xyz
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.rotations import quaternion_from_euler
from vdsim_ros.topics.graph import INTERFACES

Message = Mapping[str, Any]
Encoder = Callable[[Doubles, int], bytes]
"""An encoder takes an array of values and a stamp in nanoseconds, and returns a message's bytes."""

# Placeholders are found by these bits, which no text or real value has: 0xFF is not UTF-8, and
# the doubles are below -1e307.
_SLOT_MARK = 0xFFE5_A5FF  # the upper half of a double, whose lower half is the index
_STAMP_MARK = (-0x5A01, 0xFFA5_FFA5)  # the seconds and the nanoseconds
STAMP: Message = {"sec": _STAMP_MARK[0], "nanosec": _STAMP_MARK[1]}
"""This placeholder stands for the time in a template."""
_CDR_HEADER = 4  # bytes; CDR aligns each field from the end of these
_KEPT_ITEMS = 4096  # the number of items' templates that a `ListTemplate` keeps


def slot(index: int) -> float:
    """Return the placeholder that `Template.fill` replaces with `values[index]`."""
    return float(np.uint64(_SLOT_MARK << 32 | index).view(np.float64))


def header(frame: str) -> Message:
    """Return a template's header, with a placeholder for the stamp."""
    return {"stamp": STAMP, "frame_id": frame}


def time_of(stamp: int) -> Message:
    """Convert a stamp in nanoseconds to a `builtin_interfaces/Time`."""
    return {"sec": stamp // 10**9, "nanosec": stamp % 10**9}


def odometry(
    parent: str, child: str, pose: Message, twist: Message, pose_covariance: Any = None, **more: Any
) -> Message:
    """Return a template's `nav_msgs/Odometry`, with the pose of the frame `child` in `parent`.

    Further keywords, such as `covariance`, become fields of its `TwistWithCovariance`.
    """
    motion = {
        "pose": {"pose": pose, "covariance": pose_covariance},
        "twist": {"twist": twist, **more},
    }
    return {"header": header(parent), "child_frame_id": child, **motion}


def orientation_of(roll: float, pitch: float, yaw: float) -> dict[str, Any]:
    """Return the quaternion for rotations about the fixed x, y and z axes in turn, in radians."""
    return xyz(*quaternion_from_euler(roll, pitch, yaw).tolist())


def heading(yaw: float) -> Message:
    """Return the quaternion for a rotation about z, in radians."""
    return orientation_of(0.0, 0.0, yaw)


@cache
def typestore() -> Typestore:
    """Return the known message types: Jazzy's standard ones, and those under `interfaces/`."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in sorted(INTERFACES.glob("*/msg/*.msg")):
        name = f"{path.parts[-3]}/msg/{path.stem}"
        if name not in store.types:
            store.register(get_types_from_msg(path.read_text(), name))
    return store


def _field(description: Any, value: Any) -> Any:
    """Convert one field's value to what rosbags serialises. None stands for the default."""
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
    """Return a rosbags message. Missing fields are zero, and a missing quaternion is identity."""
    store = typestore()
    if type_name.endswith("/Quaternion") and not message:
        message = {"w": 1.0}
    fields = {name: _field(kind, message.get(name)) for name, kind in store.fielddefs[type_name][1]}
    if unknown := message.keys() - fields.keys():
        raise KeyError(f"{type_name} has no field {unknown.pop()!r}")
    return store.types[type_name](**fields)


def encode(type_name: str, message: Message) -> bytes:
    """Return the CDR bytes of a message, whose type is named like `std_msgs/msg/String`."""
    return bytes(typestore().serialize_cdr(_build(type_name, message), type_name))


class Template:
    """A message that is encoded once, and is then sent many times with new values.

    Its changing doubles are written as `slot(index)`, and its stamps as `STAMP`.
    """

    def __init__(self, type_name: str, message: Message) -> None:
        data = encode(type_name, message)
        # CDR aligns from the end of its four-byte header, so four more bytes align its doubles.
        padded = np.frombuffer(bytes(4) + data + bytes(-(len(data) + 4) % 8), np.uint8).copy()
        self._bytes = padded[4 : 4 + len(data)]
        self._doubles, self._words = padded.view(np.float64), padded.view(np.int32)
        bits = padded.view(np.uint64)
        self._slots = np.flatnonzero(bits >> np.uint64(32) == _SLOT_MARK)
        self._sources = (bits[self._slots] & np.uint64(0xFFFF_FFFF)).astype(np.intp)
        has_seconds_mark = self._words[:-1] == _STAMP_MARK[0]
        has_nanoseconds_mark = padded.view(np.uint32)[1:] == _STAMP_MARK[1]
        seconds = np.flatnonzero(has_seconds_mark & has_nanoseconds_mark)
        self._seconds = int(seconds[0]) if len(seconds) == 1 else seconds  # an int is quicker
        self._nanoseconds = self._seconds + 1
        self._has_stamp = len(seconds) > 0

    def fill(self, values: Doubles, stamp: int) -> bytes:
        """Return the message's bytes with these values and this stamp, in nanoseconds."""
        self._doubles[self._slots] = values[self._sources]
        if self._has_stamp:
            self._words[self._seconds], self._words[self._nanoseconds] = divmod(stamp, 10**9)
        return self._bytes.tobytes()


class ListTemplate:
    """A message of a header and a list, whose items come and go. Each item is a `Template`.

    `item` returns an item's fields from a row of values. The row's first `labels` values say which
    item it is, and may be used in any way. The others may only be copied into float64 fields.
    An item's type must begin or end with a field of four or eight bytes.
    """

    def __init__(
        self,
        type_name: str,
        frame: str,
        field: str,
        item: Callable[[Doubles], Message],
        labels: int,
    ) -> None:
        self._type_name, self._field, self._item, self._labels = type_name, field, item, labels
        self._empty = Template(type_name, {"header": header(frame)})
        self._item_template = lru_cache(_KEPT_ITEMS)(self._new_item_template)

    def _new_item_template(self, offset: int, size: int, *labels: float) -> tuple[Template, int]:
        """Return the template of a list of one item, and where the item begins in its bytes.

        An item's padding depends on its `offset` from a multiple of eight bytes, which is 0 or 4.
        The length of a made-up frame's name moves it there.
        """
        before = {"header": {"frame_id": "" if offset else "four"}}
        row = np.array([*labels, *map(slot, range(len(labels), size))])
        template = Template(self._type_name, {**before, self._field: [self._item(row)]})
        return template, len(encode(self._type_name, before))

    def fill(self, rows: Doubles, stamp: int) -> bytes:
        """Return the message's bytes with an item for each row, and this stamp in nanoseconds."""
        data = bytearray(self._empty.fill(rows.ravel(), stamp))
        data[-4:] = len(rows).to_bytes(4, "little")
        for row, labels in zip(rows, rows[:, : self._labels].tolist(), strict=True):
            data += bytes(-len(data) % 4)
            template, start = self._item_template((len(data) - _CDR_HEADER) % 8, len(row), *labels)
            data += template.fill(row, stamp)[start:]
        return bytes(data)
