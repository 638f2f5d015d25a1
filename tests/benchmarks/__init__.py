"""Benchmarks: each measures us beside a peer in the same run. Run them with `make bench`."""
