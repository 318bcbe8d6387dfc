"""What an object of the object table can be. This module loads no numba."""

from vdsim_ros.formats.tracks.cones import CLASSES
from vdsim_ros.spec.scene.actors import USUAL_ACTORS

OBJECT_CLASSES = (*(f"{name}_cone" for name in CLASSES), "box", "vehicle", *USUAL_ACTORS)
"""The column `CLASS` of the object table is an index into these. The last are actors' kinds."""
