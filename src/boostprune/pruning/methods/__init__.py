"""The built-in pruners, one file each. pruning/catalogue.py lists them."""
