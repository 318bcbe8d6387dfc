"""Readers for data loggers' exports. Start at `telemetry.py`."""
