"""Models in and out: bocage's own file, and other libraries' formats. It knows no estimator."""
