"""Boosted trees, forests and bagging on one C++ engine."""
