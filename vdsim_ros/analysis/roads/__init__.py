"""What `vdsim road` does: listing and drawing a road map, and converting points on it."""
