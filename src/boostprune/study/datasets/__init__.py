"""The study's datasets: where they come from, and their canonical form."""
