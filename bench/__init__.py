"""Benchmarks of bocage against its peers. Run `python -m bench --help` from a clone, on Linux."""
