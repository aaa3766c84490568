"""The built-in pruners, one file each. catalogue.py, a level up, lists them."""
