"""The scenario engine: conditions, the actions that events take, and the storyboard."""
