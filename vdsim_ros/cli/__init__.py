"""The `vdsim` command line, with one small module per command. Start at `main.py`."""
