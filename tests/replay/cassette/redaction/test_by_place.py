"""Secrets that are found by their place or their shape, and ordinary data that only looks like one."""

import base64
import json

import pytest

from replay.cassette.records import Blob, CallStarted, RequestSent, ToolAdded
from replay.cassette.redaction.names import asked_for, secrecy_of
from tests.support.redaction import S, redacted, said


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
        f"user=me&pw={S}",
        f'{{"adminPw": "{S}"}}',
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
        '{"rent_pw": "450.00 GBP", "price_pw": 450}',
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
        ("X-Vercel-Protection-Bypass", "xyz"),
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
        "[redacted:6]",
    ]
    assert message.text == "1 Warszawa [redacted:4] [redacted:1]"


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


PASSWORD = {"type": "string", "format": "password"}


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        (PASSWORD, S),
        ({"$ref": "#/$defs/loop"}, S),
        ({"oneOf": [PASSWORD, {"type": "null"}]}, S),
        ({"type": "array", "items": PASSWORD}, [S]),
        ({"type": "object", "additionalProperties": PASSWORD}, {"db": S}),
        ({"type": "object", "properties": {"inner": PASSWORD}}, {"inner": S}),
    ],
)
def test_an_argument_that_its_schema_calls_a_password(declared, given):
    loop = {"anyOf": [{"$ref": "#/$defs/loop"}, PASSWORD]}
    schema = {"properties": {"word": declared, "items": {"type": "array"}}, "$defs": {"loop": loop}}
    _, call = redacted(
        ToolAdded(name="t", input_schema=schema),
        CallStarted(number=1, name="t", input={"word": given, "items": ["tea"]}),
    )
    assert (S in json.dumps(call.input), call.input["items"]) == (False, ["tea"])


@pytest.mark.parametrize(
    ("question", "is_secret"),
    [
        ("Password?", True),
        ("Enter the admin password (min. 8 chars)", True),
        ("To go on, enter your PIN", True),
        ("Enter your 2FA code", True),
        ("Password required", True),
        ("Enter your one time code", True),
        ("To continue enter your password below", True),
        ("Paste your API key here", True),
        ("Enter your 6-digit PIN", True),
        ("Paste your GitHub token for ada:", True),
        ("Enter your email to reset your password", False),
        ("Passenger name for the boarding pass", False),
        ("Which city should we pin to the map?", False),
    ],
)
def test_what_a_prompt_asks_for(question, is_secret):
    assert any(map(secrecy_of, asked_for(question))) == is_secret
