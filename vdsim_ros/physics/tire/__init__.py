"""The forces on a tire, from its slip and its load. Start at `contact_force.py`."""
