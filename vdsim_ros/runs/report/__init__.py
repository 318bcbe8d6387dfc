"""The HTML page that every report is built on, and the report of a run."""
