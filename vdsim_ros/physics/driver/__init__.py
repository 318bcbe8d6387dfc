"""The speed and path controllers, and how commands reach the controls."""
