"""What each type of sensor measures. `registry.py` lists the types."""
