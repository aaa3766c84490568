"""Metrics, scorers and their intervals, and a model's size and latency."""
