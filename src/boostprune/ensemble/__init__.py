"""CART, boosting and bagging, and adapters for other ensembles."""
