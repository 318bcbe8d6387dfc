"""One vehicle as the kernel steps it. Start at `car.py`."""
