"""What changed between two fitted models, for whoever signs the change off."""
