"""The manual's fenced examples."""

import re

import pytest

from tests.support.node import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_FENCED = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [text for kind, text in _FENCED.findall(page.read_text("utf-8")) if kind == language]


def examples(language, where=lambda text: True):
    found = ((page, text) for page in PAGES for text in blocks(page, language) if where(text))
    return [pytest.param(page, text, id=page.name) for page, text in found]
