"""The keys of a vehicle's parts, and the dynamics levels."""
