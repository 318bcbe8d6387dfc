"""The journal's messages have the bytes that released bags hold, and rclpy reads them."""

import json
import struct

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Float64MultiArray, String

from vdsim_ros.runs import journal

LITTLE_ENDIAN_CDR = b"\0\1\0\0"


@pytest.mark.parametrize("name", ["", "a", "ab", "abc", "süß\0"])  # each length modulo 4
def test_json_is_a_string_message(name):
    content = {"name": name, "tick": 3, "values": [0.1, None]}
    text, data = json.dumps(content), journal.json_message(content)
    assert data == LITTLE_ENDIAN_CDR + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"
    assert serialize_message(String(data=text)).startswith(data)  # rclpy may pad the end
    assert json.loads(deserialize_message(data, String).data) == content


@pytest.mark.parametrize("length", [1, 2, 5, 131])
def test_a_row_is_an_array_message_with_the_same_bits(length):
    template, random = journal.row_template(length), np.random.default_rng(length)
    special = np.resize([-0.0, np.nan, -np.inf, 5e-324, -1.7e308], length)
    for row in (random.normal(size=length), special):
        released = LITTLE_ENDIAN_CDR + struct.pack("<8xI4x", length) + row.tobytes()
        assert journal.row_message(row) == template.fill(row, 123) == released
        assert deserialize_message(released, Float64MultiArray).data.tobytes() == row.tobytes()
