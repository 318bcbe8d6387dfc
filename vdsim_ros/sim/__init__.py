"""The simulation of a resolved scene, and its Python interface. Start at `world.py`."""
