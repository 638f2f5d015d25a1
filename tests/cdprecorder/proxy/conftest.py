from contextlib import contextmanager

import pytest


@pytest.fixture
def tapped(model, recording):
    @contextmanager
    def record(**options):
        with recording(**options) as recorder:
            recorder.base = recorder.environment.get("OPENAI_BASE_URL")
            recorder.chat = f"{recorder.base}/chat/completions"
            yield recorder

    return record
