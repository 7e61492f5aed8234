"""One module a suite. Each defines `cases(real)`, which yields `Case` rows.

`real` maps names to the Parquet sets under `--data`, and is empty without that option.
"""
