"""These helpers ask the world for its terrain, and read the GridMap that it answers with."""

from grid_map_msgs.srv import GetGridMap
from pytest import approx


def get_map(graph, x=0, y=0, size=(0, 0), **keys):
    window = {"position_x": x, "position_y": y, "length_x": size[0], "length_y": size[1]}
    request = GetGridMap.Request(**{key: float(each) for key, each in window.items()}, **keys)
    return graph.call(GetGridMap, "/terrain/get_map", request).map


def cell(grid, layer, x, y):
    """Return the value at a cell's centre, as grid_map lays it out."""
    info, data = grid.info, grid.data[grid.layers.index(layer)]
    i = (info.pose.position.x + info.length_x / 2 - x) / info.resolution - 0.5
    j = (info.pose.position.y + info.length_y / 2 - y) / info.resolution - 0.5
    assert (i, j) == approx((round(i), round(j)), abs=1e-6)
    assert [each.label for each in data.layout.dim] == ["column_index", "row_index"]
    return data.data[round(j) * data.layout.dim[1].size + round(i)]
