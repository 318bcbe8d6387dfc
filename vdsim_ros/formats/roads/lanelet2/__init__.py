"""The reader of Lanelet2 maps. `reader.py` is the place to start."""
