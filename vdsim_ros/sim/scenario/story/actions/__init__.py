"""The actions of a story. Each kind is one class, and `registry.py` lists them."""
