"""The sections of a sweep's report. `report.py`, in the folder above, puts them together."""
