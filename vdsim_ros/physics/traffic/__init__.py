"""Actors, and the signals that say how safely a vehicle drives among them."""
