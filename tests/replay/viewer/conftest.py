import itertools
from contextlib import ExitStack

import pytest

from replay.viewer.html import render
from tests.support.viewer import viewer_tab


@pytest.fixture
def view(playwright, shared_browser, tmp_path):
    """`view(trial, "#call:1")` writes the viewer, and gives the tab that has it open."""
    numbers = itertools.count()
    with ExitStack() as stack:

        def open_viewer(trial, place="", **options):
            path = tmp_path / f"viewer-{next(numbers)}.html"
            path.write_text(render(trial, **options), encoding="utf-8")
            tab = stack.enter_context(viewer_tab(playwright, shared_browser))
            tab.goto(path.as_uri() + place)
            return tab

        yield open_viewer
