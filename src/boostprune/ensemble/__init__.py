"""Boosting, bagging, and the models that hold members."""
