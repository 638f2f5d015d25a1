"""Putting cassettes into a pack, checking one, and taking them out."""
