"""What the vehicles of a scene share: its terrain, tracks and obstacles."""
