"""The cached stages: data, splits, pools and selections, and the scores made from them."""
