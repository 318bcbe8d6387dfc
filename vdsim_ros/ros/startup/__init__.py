"""What happens before a node runs: finding ROS, and planning and starting the processes."""
