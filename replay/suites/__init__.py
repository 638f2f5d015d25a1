"""Suites: one model, and the loaders that translate each file format into it."""
