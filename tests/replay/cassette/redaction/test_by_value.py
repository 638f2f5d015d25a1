"""A secret that is known goes wherever it stands, even if it is learnt late."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdprecorder import Trial
from replay.cassette.records import CallStarted, DomChanged
from replay.cassette.writer import CassetteWriter
from tests.support.cassette_bytes import everything_in
from tests.support.clients import until
from tests.support.redaction import S, field_value, redacted, said

SPELLINGS = [
    str,
    lambda text: quote(text, safe=""),
    lambda text: quote(quote(text, safe=""), safe=""),
    quote_plus,
    html.escape,
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("/", "\\/"),
    lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    lambda text: quote(json.dumps(text)[1:-1], safe=""),
]


@settings(max_examples=300)
@given(
    st.text("abcXYZ019 \"'\\/&<+%=@\né🍄ж", min_size=6, max_size=20).filter(lambda text: text == text.strip())
)
def test_a_known_secret_goes_in_every_spelling(secret):
    records = redacted(*(said(f"« {spell(secret)} »") for spell in SPELLINGS), secrets=[secret])
    assert all(record.text.startswith("« ") and "[redacted:1]" in record.text for record in records)
    assert not any(spell(secret) in record.text for spell in SPELLINGS for record in records)


@pytest.mark.parametrize(
    "secret", ["horse Battery9 ", " horse Battery9", "horse  Battery9", "horse\xa0Battery9\t"]
)
def test_a_known_secret_goes_when_its_spaces_are_tidied(secret):
    assert redacted(said("«horse Battery9»"), secrets=[secret])[0].text == "«[redacted:1]»"


@pytest.mark.parametrize("before", ["", "a", "ab"])
def test_a_known_secret_goes_from_base64(before):
    encoded = base64.b64encode(f"{before}{S}!".encode()).decode()
    assert len(redacted(said(encoded), secrets=[S])[0].text.replace("[redacted:1]", "")) <= 8


def test_shape_is_kept_at_any_depth():
    [call] = redacted(CallStarted(number=1, name="x", input={"a": [[[S, 1]]], S: None}), secrets=[S])
    assert call.input == {"a": [[["[redacted:1]", 1]]], "[redacted:1]": None}


def test_short_or_common_values_go_by_place_only_unless_named():
    def run(**options):
        call = CallStarted(number=1, name="login", input={"password": "admin", "user": "admin"})
        return redacted(call, environment={"MY_API_KEY": "test"}, **options)[0].input, redacted(
            said("a test"), environment={"MY_API_KEY": "test"}
        )[0].text

    assert run() == ({"password": "[redacted:1]", "user": "admin"}, "a test")
    assert run(secrets=["admin"])[0] == {"password": "[redacted:1]", "user": "[redacted:1]"}
    assert (
        redacted(said("red 1 red"), secrets=["red", "1"])[0].text == "[redacted:1] [redacted:2] [redacted:1]"
    )


def test_the_environment_is_searched_by_name():
    names = ["A_KEY", "A_TOKEN", "A_SECRET", "DB_PASSWORD_2", "PGPASSWORD", "KEYBOARD", "PWD"]
    environment = {name: f"value-of-{number}" for number, name in enumerate(names)}
    [message] = redacted(said(" ".join(environment.values())), environment=environment)
    assert message.text.split()[-3:] == ["[redacted:5]", "value-of-5", "value-of-6"]
    assert message.text.count("redacted") == 5


def test_a_secret_learnt_late_is_removed_from_the_file_at_once(cassette):
    with CassetteWriter(cassette) as writer:
        writer.write(said(f"log in with {S}"))
        writer.store(f"<p>{S}</p>".encode(), "text/html")
        until(lambda: Trial.open(cassette).conversation)
        assert everything_in(cassette).count(S.encode()) >= 2
        writer.write(field_value(1, S, type="password"))
        until(lambda: S.encode() not in everything_in(cassette))
        writer.write(said("later"))
    trial = Trial.open(cassette)
    assert [message.text for message in trial.conversation] == ["log in with [redacted:1]", "later"]
    assert (trial.body(1), trial.gaps(), list(cassette.parent.iterdir())) == (
        b"<p>[redacted:1]</p>",
        [],
        [cassette],
    )


def test_a_password_typed_slowly_leaves_neither_its_end_nor_a_hole_in_ordinary_text(cassette):
    password = "Warsaw2027!xy"
    with CassetteWriter(cassette) as writer:
        writer.write(said(f"Fly from Warsaw. Use {password} now"))
        for length in range(5, len(password) + 1):
            writer.write(field_value(length, password[:length], type="password"))
            until(lambda: len(Trial.open(cassette).records(DomChanged)) == length - 4)  # noqa: B023
    before, _, after = Trial.open(cassette).conversation[0].text.partition("[redacted:")
    assert (before, after.partition("]")[2]) == ("Fly from Warsaw. Use ", " now")


def test_a_known_secret_typed_into_an_ordinary_field_leaves_no_prefix():
    records = redacted(*(field_value(n, f"key: {S[:n]}", name="notes") for n in range(4, 13)), secrets=[S])
    assert all(b"key: [redacted" in bytes(record.changes) for record in records) and len(records) == 9
    assert not any(S[:4].encode() in bytes(record.changes) for record in records)


def test_a_short_password_goes_wherever_it_is_submitted_under_its_fields_name():
    sent = 'who=admin&word=admin {"word": "admin"} name="word"\r\n\r\nadmin\r\n other_word=admin'
    call, message, _ = redacted(
        CallStarted(number=1, name="login", input={"who": "admin", "word": "admin"}),
        said(sent),
        field_value(1, "admin", type="password", name="word"),
    )
    assert call.input == {"who": "admin", "word": "[redacted:1]"}
    assert (
        message.text
        == 'who=admin&word=[redacted:1] {"word": "[redacted:1]"} name="word"\r\n\r\n[redacted:1]\r\n other_word=admin'
    )


def test_a_password_goes_from_a_form_that_is_not_in_utf_8():
    [message] = redacted(said("word=Gr%FC%DFe-%26%231078%3B1"), secrets=["Grüße-ж1"])
    assert message.text == "word=[redacted:1]"
