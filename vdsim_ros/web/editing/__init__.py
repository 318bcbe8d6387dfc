"""What both editing pages rest on, without any widget: drafts, the shapes of keys, and errors."""
