"""The plan that a reader can zoom and play: a road, and the vehicles and actors on it."""
