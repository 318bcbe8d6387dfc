"""How a round wheel meets kerbs, steps and other sharp ground. Start at `ring.py`."""
