"""The rules of redaction, through the real writer. Every secret here is made up."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdprecorder import Trial
from replay.cassette.records import Blob, CallStarted, DomChanged, Message, RequestSent
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.writer import CassetteWriter
from tests.support.cassette_bytes import everything_in
from tests.support.clients import until

S = "Zq8xK2mN7pL4"


def said(text):
    return Message(number=1, role="user", text=text)


def redacted(*records, **options):
    return Redactor(**options).redact(list(records), last=True)


def body(text, mime="application/json"):
    return redacted(Blob(number=1, data=text.encode(), mime=mime))[0].data.decode()


@pytest.mark.parametrize(
    "text",
    [
        f"https://x.test/cb?code={S}&state=1",
        f"https://x.test/#access_token={S}&token_type=bearer",
        f"https://x.test/?a=1&key={S}",
        f"https://x.test/?X-Amz-Signature={S}",
        f"https://me:{S}@x.test/",
        f"/login?next=%2Fcb%3Ftoken%3D{S}%26a%3D1",
        f"/x?q=%7B%22password%22%3A%22{S}%22%7D",
        f"user=me&password={S}",
        f"user%5Bpassword%5D={S}",
        f"csrfmiddlewaretoken={S}",
        f'{{"apiKey": "{S}"}}',
        f'{{"a":{{"client_secret" : "{S}"}}}}',
        f'{{"password": ["{S}"]}}',
        f'{{"name": "password", "value": "{S}"}}',
        json.dumps({"arguments": json.dumps({"refreshToken": S})}),
        f"{{'PASSWORD': '{S}'}}",
        f'--b\r\nContent-Disposition: form-data; name="password"\r\n\r\n{S}\r\n--b--',
        f'<input value="{S}" type=password>',
        f"<meta name='csrf-token' content='{S}'>",
        f'<div data-props="{{&quot;token&quot;:&quot;{S}&quot;}}">',
        f'window.csrfToken = "{S}"',
        f"Authorization: Bearer {S}",
        f"my password: {S}.",
        f"use sk-proj-{S}{S} please",
        f"ghp_{S}{S}{S}",
        f"line\\nxoxb-{S}",
        f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{S}",
        f"-----BEGIN RSA PRIVATE KEY-----\nMIIE\n{S}{S}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_found_by_place_or_shape(text):
    for result in (redacted(said(text))[0].text, body(text), body(text, "text/html")):
        assert S not in result
        assert "[redacted:" in result


@pytest.mark.parametrize(
    "text",
    [
        '{"max_tokens": 4096, "token_count": 12, "total_tokens": "30", "token_type": "bearer"}',
        '{"name": "Secret Garden", "secret": true, "session": "morning", "code": "LO281-WAW-LHR"}',
        '{"key": "row-17-abcdef", "author": "Ada1815Lovelace", "nextPageToken": "CiAKGjBpNDd2"}',
        '{"pass": 300, "boarding_pass": "ABC12345", "passengers": 2, "shipping": "express24h"}',
        '{"properties": {"password": {"type": "string"}}, "required": ["password"]}',
        "/flights?code=WAW&token_count=3&keyword=passport&pin_to_top=1",
        "Forgot your password? The task-management-dashboard-for-teams is risk-free.",
    ],
)
def test_ordinary_data_stays(text):
    assert body(text) == redacted(said(text))[0].text == text
    if text.startswith("{"):
        assert redacted(CallStarted(number=1, name="x", input=json.loads(text)))[0].input == json.loads(text)


def test_scripts_keep_working():
    script = 'a={password:"Password",token:t};u="/x?token="+t;b=c?key=longName1(d):e;f(`?api_key=${k}`)'
    assert body(script, "text/javascript") == script


def test_json_stays_json():
    text = json.dumps(
        {"cvv": 123, "card_number": 4000056655665556, "echo": [4000056655665556], "password": 'a"b\\'}
    )
    assert json.loads(body(text)) == {
        "cvv": "[redacted:1]",
        "card_number": "[redacted:2]",
        "echo": ["[redacted:2]"],
        "password": "[redacted:3]",
    }


def test_headers_and_cookies():
    basic = base64.b64encode(b"me:open sesame!").decode()
    headers = [
        ("Authorization", f"Basic {basic}"),
        ("X-Goog-Api-Key", "abc"),
        ("Cookie", f"consent=1; sid={S}; city=Warszawa"),
        ("set-cookie", f"sid={S}; Path=/; HttpOnly"),
        ("Access-Control-Allow-Credentials", "true"),
    ]
    request, message = redacted(
        RequestSent(number=1, method="GET", url="/", headers=headers), said(f"1 Warszawa {S} open sesame!")
    )
    assert [value for _, value in request.headers] == [
        "Basic [redacted:2]",
        "[redacted:3]",
        "consent=1; sid=[redacted:4]; city=[redacted:5]",
        "sid=[redacted:4]; Path=/; HttpOnly",
        "true",
    ]
    assert message.text == "1 Warszawa [redacted:4] [redacted:1]"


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


def field_value(number, value, **attributes):
    changes = msgspec.Raw(msgspec.msgpack.encode([[3, 5, attributes, {"value": value}]]))
    return DomChanged(number=number, tab="t", frame="t", changes=changes)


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
    assert not any(S[:4].encode() in bytes(record.changes) for record in records)


def test_a_short_password_goes_wherever_it_is_submitted_under_its_fields_name():
    sent = 'who=admin&pw=admin {"pw": "admin"} name="pw"\r\n\r\nadmin\r\n other_pw=admin'
    call, message, _ = redacted(
        CallStarted(number=1, name="login", input={"who": "admin", "pw": "admin"}),
        said(sent),
        field_value(1, "admin", type="password", name="pw"),
    )
    assert call.input == {"who": "admin", "pw": "[redacted:1]"}
    assert (
        message.text
        == 'who=admin&pw=[redacted:1] {"pw": "[redacted:1]"} name="pw"\r\n\r\n[redacted:1]\r\n other_pw=admin'
    )


def test_a_password_goes_from_a_form_that_is_not_in_utf_8():
    [message] = redacted(said("pw=Gr%FC%DFe-%26%231078%3B1"), secrets=["Grüße-ж1"])
    assert message.text == "pw=[redacted:1]"


@pytest.mark.parametrize("offered", [f"bearer, {S}", f"chat, auth.{S}{S}"])
def test_a_token_among_a_sockets_protocols(offered):
    headers = [("Sec-WebSocket-Protocol", f"graphql-transport-ws, {offered}")]
    [request] = redacted(RequestSent(number=1, method="GET", url="/", headers=headers))
    assert request.headers[0][1] == f"graphql-transport-ws, {offered.split()[0]} [redacted:1]"


@pytest.mark.parametrize(
    "text",
    [
        '{"card": {"number": "4000056655665556", "cvc": "737"}}',
        f'{{"token": {{"value": "{S}"}}}}',
        f'{{"name": "password", "type": "string", "value": "{S}"}}',
        f'{{"api_keys": ["first-0ne-123", "{S}"]}}',
        f'{{"tokens": {{"access": "{S}"}}, "a": 1}}',
        f'{{"password": {{"old": "{S}"}}}}',
        f'{{"token_v2": "{S}"}}',
        f"<login><ns:password>{S}</ns:password></login>",
    ],
)
def test_secrets_nested_in_a_body(text):
    assert S not in body(text)
    assert "40000566" not in body(text)


def test_a_servers_wording_and_references_stay():
    errors = '{"password": "It is required.", "forgotPassword": "Forgot it?", "token": "USDC", "cookie": "oat bran"}'
    assert body(errors) == errors
    request = RequestSent(
        number=1, method="GET", url="/?code=SUMMER2027", headers=[("Cookie", "last=ORD-2027-000123")]
    )
    call = CallStarted(number=1, name="login", input={"password": "Correct horse."})
    assert (
        redacted(request, call, said("ORD-2027-000123 SUMMER2027 Correct horse."))[2].text
        == "ORD-2027-000123 SUMMER2027 [redacted:3]"
    )
