"""Writing and reading rosbag2 files. Start at `writer.py` or `reader.py`."""
