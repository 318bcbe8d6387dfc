"""The compiled kernel, which takes and gives only numbers. Start reading at `step.py`."""
