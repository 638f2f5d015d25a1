import pytest

from replay.suites.loading import load_suite


@pytest.fixture
def load(tmp_path):
    def load_text(text, name="suite.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_suite(tmp_path / name)

    return load_text
