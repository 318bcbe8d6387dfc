"""These modules hold what several test modules share."""
