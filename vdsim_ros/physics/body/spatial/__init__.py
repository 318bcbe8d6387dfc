"""The free body of levels L3 to L5, with its suspension. Start at `dynamics.py`."""
