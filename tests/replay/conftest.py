import pytest

from tests.support.cassettes import CassetteBuilder


@pytest.fixture
def run(cassette):
    return CassetteBuilder(cassette)
