"""Calling each of a page's tools by itself, to record what it really does."""
