"""The thesis's tables, figures and claims, and its open questions."""
