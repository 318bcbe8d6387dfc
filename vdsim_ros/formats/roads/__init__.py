"""The readers of road maps, which all return the `RoadMap` of `road_map.py`."""
