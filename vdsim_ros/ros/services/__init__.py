"""The services and parameters that change a running world."""
