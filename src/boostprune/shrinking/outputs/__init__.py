"""Models with several outputs, of which each is read as a task by itself."""
