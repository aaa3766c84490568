"""Leave-one-domain-out study of topology-aware pruning."""
