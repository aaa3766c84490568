"""Distances between members, for topology-aware pruning."""
