"""The side-by-side benchmark. Run it with `make bench`, or `python -m benchmarks --help`."""
