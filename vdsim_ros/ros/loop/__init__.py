"""The loop that paces the world's ticks and publishes their results."""
