"""Gymnasium environments. Only `single.py` and `vector.py` import that library."""
