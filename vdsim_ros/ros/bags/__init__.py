"""This package records other nodes' topics, plays a bag to ROS, and hands a replay over."""
