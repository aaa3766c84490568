"""From per-split scores to tables, figures, verdicts and the report."""
