"""What pruning saves in memory and in work, beside two other ways to save them."""
