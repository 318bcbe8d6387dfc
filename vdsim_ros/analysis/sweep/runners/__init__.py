"""What runs a sweep's cases: threads, worker processes, simulators under ROS, or a Dask cluster.

`choice.py` picks one. Each is a `CaseRunner`, and knows only the cases that it is handed.
"""
