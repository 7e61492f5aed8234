"""The peers' `Booster` and data classes, as views of a `Model` and of a run in training.

A data class holds `Contents`. A `Learner` trains on those a round at a time, and `loops` steps
learners past the callbacks. Each peer's folder adds its names and conventions.
"""
