"""The page at any moment, rebuilt from a cassette, and CSS selectors that run on it."""

from replay.trial.dom.matching import RedactedAttribute, SelectorError
from replay.trial.dom.page import Page
from replay.trial.dom.tree import Element, Text

__all__ = ["Element", "Page", "RedactedAttribute", "SelectorError", "Text"]
