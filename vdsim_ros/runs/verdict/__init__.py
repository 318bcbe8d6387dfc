"""The judgement of a run against its scene's expectations. Start at `judge.py`."""
