"""The advice for a user whose machine lacks a ROS package or a display.

`ros2 launch` imports this with its own Python, which may lack our libraries: import none here.
"""

import os
import shutil
from collections.abc import Sequence

RVIZ = "rviz2"


def install_advice(names: Sequence[str]) -> str:
    """Return advice on how to add these packages to a ROS installation."""
    distro = os.environ.get("ROS_DISTRO") or "<distro>"
    packages = " ".join(f"ros-{distro}-{name.replace('_', '-')}" for name in names)
    return f"install {packages}, or source a workspace that has {'them' if names[1:] else 'it'}"


def why_no_rviz() -> str | None:
    """Return a message for the user if rviz cannot start. The simulation runs without it."""
    if shutil.which(RVIZ) is None:
        return f"{RVIZ} is missing, so this runs without it; {install_advice([RVIZ])}"
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return (
            f"there is no display, so this runs without {RVIZ}; set DISPLAY (`ssh -X` does), or "
            "install xvfb and use xvfb-run"
        )
    return None
