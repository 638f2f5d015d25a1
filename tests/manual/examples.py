"""The manual's fenced examples."""

import re

import pytest

from tests.support.node import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
_FENCED = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def fenced(page):
    return _FENCED.findall(page.read_text("utf-8"))


def blocks(page, language):
    return [text for kind, text in fenced(page) if kind == language]


def examples(language, where=lambda text: True):
    """Those that stand alone. The tutorial's build on one another, and have a test of their own."""
    pages = (page for page in PAGES if page != TUTORIAL)
    found = ((page, text) for page in pages for text in blocks(page, language) if where(text))
    return [pytest.param(page, text, id=page.name) for page, text in found]
