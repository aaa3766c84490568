"""Grow, refit and cut a tree sum. Nothing here knows a model library."""
