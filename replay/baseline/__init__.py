"""Baselines: a suite made from good runs."""
