"""Agents of our own. They record through the same session as any other."""
