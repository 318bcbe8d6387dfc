"""Stories: nested acts, maneuvers and events whose actions last, as OpenSCENARIO has them.

`translation.py` builds them from a scenario's data, and `machine.py` runs them.
"""
