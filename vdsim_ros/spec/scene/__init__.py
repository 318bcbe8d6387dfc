"""The keys of a scene, and how it is resolved. Start at `keys.py`."""
