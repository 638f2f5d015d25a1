"""Small helpers for text: words, URLs, JSON, and what is safe on a terminal."""
