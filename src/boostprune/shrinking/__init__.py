"""Edit the trees of a model to make it small."""
