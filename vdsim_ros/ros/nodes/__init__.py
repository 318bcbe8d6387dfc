"""The world node and the vehicle nodes, with their topics."""
