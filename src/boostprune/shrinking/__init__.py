"""Make a sum of trees small. Nothing here knows a model library."""
