"""One C header for a tree model: its inputs, its packed tables, and their size."""
