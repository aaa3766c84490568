"""The tree sum, the one form of every tree model, and each library's format."""
