"""The command profiles. Each is one class, which turns the messages of its topics into commands."""
