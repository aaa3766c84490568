"""The objective, and one file per pruner."""
