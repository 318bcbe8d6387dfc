"""Studies of a vehicle that take more than one run, or none."""
