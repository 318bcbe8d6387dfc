"""This package writes the logs of a run, as CSV or Parquet. `runs/folder.py` chooses."""
