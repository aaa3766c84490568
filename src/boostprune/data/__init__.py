"""Sources, file readers, generators and splits."""
