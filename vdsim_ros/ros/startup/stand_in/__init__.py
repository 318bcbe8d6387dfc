"""This package builds stand-ins: wire-compatible message packages that the ROS wheels lack."""
