"""A wrong value takes the place of the right one in every spelling, and nowhere else."""

import html
import json
from urllib.parse import quote, quote_plus, unquote, unquote_plus

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from replay.mutation.edits.swap import Swap, key_holding
from replay.mutation.faults.near_misses import near_miss, other_text

SPELLINGS = [
    (str, str),
    (json.dumps, json.loads),
    (lambda text: json.dumps(json.dumps(text)), lambda text: json.loads(json.loads(text))),
    (quote, unquote),
    (lambda text: quote_plus(json.dumps(text)), lambda text: json.loads(unquote_plus(text))),
    (html.escape, html.unescape),
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(["Spring", "19.99", "żółw", "東京", "it's", '"so"', "a&b", "😀", "x/y", "\n"]),
        unique=True,
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(SPELLINGS),
)
def test_it_is_swapped_however_it_was_encoded(words, spelling):
    right, (encoded, decoded) = " ".join(words).strip(), spelling
    assume(len(right) >= 4 and (wrong := other_text(right)))
    assert wrong != right
    assert decoded(Swap(right, wrong).in_data(encoded(right))) == wrong


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("slug=spring-sale&t=SPRING+SALE", "slug=sample-sale&t=SAMPLE+SALE"),
        ("Offspring sale, Spring sales", "Offspring sale, Spring sales"),
        ('{"Spring sale": 1}', '{"Spring sale": 1}'),
    ],
)
def test_it_follows_a_slug_and_leaves_longer_words_and_keys(text, expected):
    assert Swap("Spring sale", "Sample sale").in_data(text) == expected


def test_a_value_that_an_editor_splits_into_tokens_changes_on_the_page():
    swap, tokens = Swap("total = 3 * 19.99", "total = 3 * 18.99"), ["total", " = 3 * ", "19.99", "19", "19.5"]
    assert list(map(swap.in_prose, tokens)) == ["total", " = 3 * ", "18.99", "19", "19.5"]


def test_a_number_is_not_found_inside_another():
    assert Swap("19.99", "18.99").in_data("119.99 19.991 1.19.99 [19.99]") == "119.99 19.991 1.19.99 [18.99]"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('{"page": 2, "qty": 2, "sum": 20}', '{"page": 2, "qty": 3, "sum": 20}'),
        ("page=2&qty=2&sum=20", "page=2&qty=3&sum=20"),
        (
            'name="page"\r\n\r\n2\r\nname="qty"\r\n\r\n2\r\n',
            'name="page"\r\n\r\n2\r\nname="qty"\r\n\r\n3\r\n',
        ),
    ],
)
def test_a_short_value_changes_only_in_its_own_field(body, expected):
    assert Swap("2", "3", keys=[key_holding("2", ["#item-qty"], [body])]).in_data(body) == expected


def test_a_name_that_the_sites_paths_have_too_stays_in_them():
    assert (
        Swap("admin", "other", in_paths=False).in_data("user=admin&next=%2Fadmin")
        == "user=other&next=%2Fadmin"
    )


@pytest.mark.parametrize(
    ("right", "schema", "wrong"),
    [
        ("2027-04-28", None, "2027-04-01"),
        ("ada@example.com", None, "old@example.com"),
        ("small", {"enum": ["small", "large"]}, "large"),
        ("only", {"const": "only"}, None),
        (9, {"maximum": 9}, 8),
        (True, None, False),
        ("…", None, None),
    ],
)
def test_a_wrong_value_still_fits_its_field(right, schema, wrong):
    assert near_miss(right, schema) == wrong
