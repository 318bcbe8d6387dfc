"""What the server works out for the 3D view: ground tiles, returns, lamps and the verdict."""
