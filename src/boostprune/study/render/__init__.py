"""Tables and diagrams."""
