"""The files that scenes name, as the workbench takes them into the user's data folder."""
