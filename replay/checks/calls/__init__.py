"""The `calls` check: what a case can expect, and the search for a way to read the calls as that."""
