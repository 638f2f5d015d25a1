import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay.cassette.redaction.automaton import PlainSearch, automaton_of


def words(**sizes):
    return st.text("abc", **sizes).map(str.encode)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(words(min_size=1, max_size=4), min_size=1, unique=True), words(min_size=8), st.booleans())
def test_the_plain_search_finds_what_the_library_does(patterns, data, overlapping):
    library = pytest.importorskip("ahocorasick_rs").BytesAhoCorasick(patterns)
    found = PlainSearch(patterns).find_matches_as_indexes(data, overlapping)
    assert found == library.find_matches_as_indexes(data, overlapping)


def test_it_is_used_where_the_library_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "ahocorasick_rs", None)
    assert automaton_of([b"key"]).find_matches_as_indexes(b"a key") == [(0, 2, 5)]
