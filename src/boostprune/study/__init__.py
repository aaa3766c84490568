"""Experiments, statistics, tables, figures and the published numbers."""
