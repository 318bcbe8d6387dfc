"""The static charts of every report, drawn as SVG. Start at `chart.py`."""
