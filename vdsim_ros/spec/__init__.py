"""The parts, blueprints, scenes and catalog that users write, and how they are checked."""
