"""This package finds ROS, and plans and starts a scene's processes, before any node runs."""
