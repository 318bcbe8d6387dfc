"""How keys are declared, read from YAML and checked."""
