"""This package starts Nav2 beside the scene `nav2`, and sends it a goal."""
