"""Readers for heightmaps, meshes, OpenCRG roads and occupancy maps."""
