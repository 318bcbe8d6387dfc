"""Lap time simulation, and fitting a vehicle to the laps of a data logger."""
