"""Means over splits, tests over datasets, and the verdicts that follow."""
