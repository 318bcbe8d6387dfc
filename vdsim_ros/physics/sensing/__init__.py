"""Rays and overlaps in plan view, for the lidar and for collisions."""
