"""The height, slope and friction of the terrain. Start at `heights.py`."""
