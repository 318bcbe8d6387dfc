"""This package writes and reads rosbag2 files. Start at `writer.py` or `reader.py`."""
