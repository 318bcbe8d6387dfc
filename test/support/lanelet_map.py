"""This helper writes small Lanelet2 maps."""

from xml.sax.saxutils import quoteattr

import numpy as np


def arc(radius, start, end, count, z=0.0):
    """Return points on a circle about the origin, between two angles in radians."""
    angles = np.linspace(start, end, count)
    return [(radius * np.cos(angle), radius * np.sin(angle), z) for angle in angles]


def _tags(tags):
    return [f"<tag k={quoteattr(k)} v={quoteattr(str(v))}/>" for k, v in tags.items()]


class LaneletMap:
    """A map under construction. Points at the same place become the same node.

    A point is (x, y) without an `ele`, or (x, y, z). With `degrees`, x and y are the longitude and
    the latitude, and else they are `local_x` and `local_y`.
    """

    def __init__(self, degrees=False):
        self.degrees, self.lines, self._nodes, self._last_id = degrees, [], {}, 1000

    def _add(self, kind, children, attributes="", id=None):
        self._last_id += 1
        id = self._last_id if id is None else id
        self.lines += [f'<{kind} id="{id}"{attributes}>', *children, f"</{kind}>"]
        return id

    def node(self, point):
        """Return the id of the node at a point."""
        place = tuple(round(float(value), 9) for value in point)
        if place not in self._nodes:
            x, y, *z = place
            tags = {"ele": z[0]} if z else {}
            attributes = f' lat="{y}" lon="{x}"'
            if not self.degrees:
                attributes, tags = ' lat="" lon=""', {"local_x": x, "local_y": y, **tags}
            self._nodes[place] = self._add("node", _tags(tags), attributes)
        return self._nodes[place]

    def way(self, points, **tags):
        """Add a way through points, and return its id."""
        references = [f'<nd ref="{self.node(point)}"/>' for point in points]
        return self._add("way", references + _tags(tags))

    def relation(self, members, id=None, **tags):
        """Add a relation of (type, role, id) members, and return its id."""
        lines = [
            f'<member type="{kind}" role="{role}" ref="{ref}"/>' for kind, role, ref in members
        ]
        return self._add("relation", lines + _tags(tags), id=id)

    def lanelet(self, id, left, right, members=(), **tags):
        """Add a lanelet. Each border is the id of a way, or the points of a new one."""
        left, right = (each if isinstance(each, int) else self.way(each) for each in (left, right))
        members = [("way", "left", left), ("way", "right", right), *members]
        return self.relation(members, id, type="lanelet", **tags)

    def straight(self, id, start, end, y=0.0, width=4.0, **keys):
        """Add a level lanelet along x, whose centre is at `y`."""
        to_left = np.sign(end - start) * width / 2
        left, right = ([(start, y + side), (end, y + side)] for side in (to_left, -to_left))
        return self.lanelet(id, left, right, **keys)

    def write(self, path):
        """Write the map with one element on each line, and return the path."""
        path.write_text("\n".join(['<?xml version="1.0"?>', "<osm>", *self.lines, "</osm>\n"]))
        return path
