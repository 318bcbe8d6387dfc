"""Reading a bag as a run, and simulating it again. Start reading at `replay.py`."""
