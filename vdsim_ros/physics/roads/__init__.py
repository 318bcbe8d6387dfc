"""Lanes in the kernel: points along them, the lane at a place, and the ground that they make."""
