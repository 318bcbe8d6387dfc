"""The columns of an object list's reading, which has a row for each object that is seen.

Positions and velocities are those of the middle of an object's box, in the sensor's axes.
"""

ID = 0
"""The object's id in the object table."""
CLASS = 1
"""What it is, as an index into `OBJECT_CLASSES` of `sim/environment/object_classes.py`."""
POSITION = slice(2, 5)
YAW = 5
"""The object's heading less the sensor's, anticlockwise from above, from -π to π."""
SIZE = slice(6, 9)
"""The length, the width and the height."""
VELOCITY = slice(9, 12)
"""The object's velocity less the sensor's."""
VISIBLE = 12
"""The share that nothing hides, of the part of the object that is in the field of view."""
COLUMNS = 13
