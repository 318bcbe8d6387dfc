"""Actors, and the stages of a tick that move them and measure the vehicles against them."""
