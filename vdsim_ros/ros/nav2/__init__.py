"""Starting Nav2 beside the scene `nav2`, and sending it a goal."""
