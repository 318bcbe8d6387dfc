"""This package keeps what a run produces: its folder, logs, bag, verdict and report.

Start at `run.py`.
"""
