"""A road map for the simulator: its lanes as lines, routes along them, and its ground."""
