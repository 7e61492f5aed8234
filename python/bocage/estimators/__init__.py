"""The scikit-learn estimators: each family's names and defaults over the one engine."""
