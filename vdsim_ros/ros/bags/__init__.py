"""Recording topics of other nodes, and playing a bag to ROS."""
