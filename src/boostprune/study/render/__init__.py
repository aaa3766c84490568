"""Tables, diagrams and the report."""
