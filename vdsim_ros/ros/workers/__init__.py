"""The other processes of a fleet, and how the world keeps them in step."""
