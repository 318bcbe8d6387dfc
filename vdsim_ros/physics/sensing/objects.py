"""The columns of the object table, which has a row for each object that can be seen or hit.

An object's outline is a rectangle in plan view, or a disc if its half length is 0. This module
loads no numba. `sim/objects.py` holds the table itself.
"""

MIDDLE = 0
"""The distance in metres by which the outline's centre is ahead of the object's origin."""
HALF_LENGTH, HALF_WIDTH, HEIGHT = 1, 2, 3
"""The size in metres. A disc's radius is its half width."""
X, Y, YAW = 4, 5, 6
"""The pose of the origin in the map. A vehicle's origin is the middle of its rear axle."""
VX, VY, YAW_RATE = 7, 8, 9
"""The velocity of the origin, in the object's own axes."""
CLASS = 10
"""What it is, as an index into `OBJECT_CLASSES` of `sim/environment/object_classes.py`."""
Z = 11
"""The height of the origin in the map. Cones and boxes have 0, and stand on whatever is there."""
ID = 12
"""A whole number that is the object's own, and the same at every tick."""
COLUMNS = 13
