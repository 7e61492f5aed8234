"""From parameters and data to a `Model`, by boosting or as a forest. It knows no estimator."""
