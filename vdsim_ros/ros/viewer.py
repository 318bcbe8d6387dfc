"""Whether rviz can be started.

`ros2 launch` imports this with its own Python, which may lack our libraries: import none here.
"""

import os
import shutil

RVIZ = "rviz2"


def why_no_rviz() -> str | None:
    """Give a line for the user if it cannot. The simulation goes on without it."""
    if shutil.which(RVIZ) is None:
        distro = os.environ.get("ROS_DISTRO") or "jazzy"
        return (
            f"{RVIZ} is not installed, so this runs without it; install ros-{distro}-{RVIZ} and "
            "source ROS, or watch with `vdsim up SCENE --web`"
        )
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return (
            f"there is no display, so this runs without {RVIZ}; set DISPLAY (`ssh -X` does), or "
            "install xvfb and use xvfb-run"
        )
    return None
