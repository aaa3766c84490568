"""The checks of a user's rows. `catalogue.py` lists them."""
