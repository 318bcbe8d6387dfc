"""Which cases a sweep has: the scenes in its folders, and their distributions and constraints."""
