"""Signatures, defaults and docstrings: scikit-learn's view of training and of a `Model`."""
