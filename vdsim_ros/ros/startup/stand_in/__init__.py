"""Wire-compatible message packages, for the ROS wheels that lack them."""
