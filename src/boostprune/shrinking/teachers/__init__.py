"""Who answers the examples that a small model learns from, if the original is a forest."""
