"""The catalog of parts and blueprints, and the packs that users add to it."""
