"""Linear models of a vehicle about its present motion. `linearization.py` is the place to start."""
