"""The reader of ASAM OpenDRIVE files. `reader.py` is the place to start."""
