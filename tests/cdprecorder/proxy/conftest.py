import os
from contextlib import contextmanager

import pytest

import cdprecorder
from tests.support.model_server import ModelServer


@pytest.fixture
def model(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_api_base")):
            monkeypatch.delenv(name)
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def tapped(model, cassette, shared_browser):
    @contextmanager
    def record(**options):
        attached = cdprecorder.BrowserOptions(attach=shared_browser.url)
        with cdprecorder.record(cassette, browser=attached, **options) as recorder:
            recorder.base = recorder.environment.get("OPENAI_BASE_URL")
            recorder.chat = f"{recorder.base}/chat/completions"
            yield recorder

    return record
