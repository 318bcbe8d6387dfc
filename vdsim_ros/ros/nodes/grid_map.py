"""Conversion between our grids and grid_map_msgs/GridMap, whose first cell is at +x, +y."""

import array
from collections.abc import Mapping

import numpy as np
from grid_map_msgs.msg import GridMap
from std_msgs.msg import Float32MultiArray, MultiArrayDimension

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Floats
from vdsim_ros.sim.environment.grid import Window
from vdsim_ros.topics.graph import MAP
from vdsim_ros.topics.terrain_map import ELEVATION


def to_grid_map(window: Window, layers: Mapping[str, Floats]) -> GridMap:
    """Return the message for some layers that cover a window."""
    message = GridMap(layers=list(layers), basic_layers=[ELEVATION] if ELEVATION in layers else [])
    message.header.frame_id = MAP
    info = message.info
    info.resolution = float(window.resolution)
    info.length_x, info.length_y = (info.resolution * n for n in (window.columns, window.rows))
    info.pose.position.x, info.pose.position.y = map(float, window.center)
    cells = window.rows * window.columns
    for values in layers.values():
        layer = Float32MultiArray(data=array.array("f", values[::-1, ::-1].tobytes()))
        layer.layout.dim = [
            MultiArrayDimension(label="column_index", size=window.rows, stride=cells),
            MultiArrayDimension(label="row_index", size=window.columns, stride=window.columns),
        ]
        message.data.append(layer)
    return message


def from_grid_map(message: GridMap, source: str) -> tuple[Window, dict[str, Floats]]:
    """Return a message's window and layers. `source` names its sender in errors."""
    info = message.info
    if not all(0 < each < np.inf for each in (info.resolution, info.length_x, info.length_y)):
        raise InputError(f"{source}: answered with an empty map")
    columns, rows = (round(each / info.resolution) for each in (info.length_x, info.length_y))
    layers = {}
    for name, layer in zip(message.layers, message.data, strict=False):
        if len(layer.data) != rows * columns:
            raise InputError(
                f"{source}: layer {name!r} has {len(layer.data)} cells, not {columns} by {rows}"
            )
        values = np.asarray(layer.data, dtype=np.float32)
        row_major = bool(layer.layout.dim) and layer.layout.dim[0].label == "row_index"
        values = values.reshape(columns, rows).T if row_major else values.reshape(rows, columns)
        start = (-message.inner_start_index, -message.outer_start_index)  # it is a ring buffer
        layers[name] = np.roll(values, start, axis=(0, 1))[::-1, ::-1]
    center = info.pose.position.x, info.pose.position.y
    return Window(center, info.resolution, rows, columns), layers
