"""`vdsim sweep`: one scene run for many values of its keys. Start reading at `running.py`."""
