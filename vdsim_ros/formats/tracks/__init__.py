"""Readers for tracks and maps of cones. Start at `track_file.py`."""
