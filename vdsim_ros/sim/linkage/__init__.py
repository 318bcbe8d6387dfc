"""The solver that finds how a suspension linkage moves. Start at `corner.py`."""
