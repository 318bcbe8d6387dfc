"""The REST API and the workbench's web pages. Start at `server.py`."""
