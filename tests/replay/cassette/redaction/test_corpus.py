"""Both sides at once: secrets planted by ordinary routes go, and what only resembles one stays."""

import base64
import gzip
import json
import random
import string
import uuid
from urllib.parse import quote

import msgspec
import pytest

from replay.cassette.records import (
    Action,
    Blob,
    CallEnded,
    CallStarted,
    ConsoleMessage,
    DomChanged,
    EffectSeen,
    RequestSent,
    ResponseReceived,
)
from replay.cassette.redaction.by_place import ByPlace
from replay.cassette.redaction.known import KnownSecrets, SharedSecrets
from replay.cassette.redaction.redactor import Redactor
from tests.support.redaction import S, redacted, said


def served(text, mime="application/json"):
    return Blob(number=1, data=text if isinstance(text, bytes) else text.encode(), mime=mime)


def sent(text, mime="text/plain"):
    return Blob(number=1, data=text if isinstance(text, bytes) else text.encode(), mime=mime, outgoing=True)


def logged(text):
    return ConsoleMessage(number=1, level="log", text=text)


def asked(url, **headers):
    return RequestSent(
        number=1, method="GET", url=url, headers=[(k.replace("_", "-"), v) for k, v in headers.items()]
    )


def cookie(pair):
    return ResponseReceived(request=1, status=200, headers=[("Set-Cookie", f"{pair}; Path=/")])


def page(*nodes):
    return DomChanged(
        number=1, tab="t", frame="t", changes=msgspec.Raw(msgspec.msgpack.encode([[0, 1, 0, 2, nodes]]))
    )


def typed(text, number=1, **field):
    return Action(number=number, kind="type", text=text, field=field)


def tokens(seed):
    chance = random.Random(seed)
    yield "".join(chance.choices("0123456789abcdef", k=40))
    yield "".join(chance.choices(string.ascii_letters + string.digits, k=32))
    yield base64.urlsafe_b64encode(chance.randbytes(33)).decode()


ROUTES = {
    "label": lambda s: typed(s, label="API key (required):"),
    "label of a filled field": lambda s: page(["input", 0, {}, {"value": s, "label": "Access token"}]),
    "prompt": lambda s: said(f"Log in as ada, my password is {s} and book a flight"),
    "prompt, two words": lambda s: said(f"Use the API key {s}."),
    "prompt, quoted": lambda s: said(f"The token is “{s}”"),
    "label that is a sentence": lambda s: typed(s, label="Paste your API key here"),
    "label with a purpose": lambda s: typed(s, placeholder="Access token for the shop"),
    "prompt with a purpose": lambda s: said(f"My API key for the shop is {s}"),
    "prompt with an owner": lambda s: said(f"Password for the admin account: {s}"),
    "prompt in Markdown": lambda s: said(f"**Password:** {s}"),
    "prompt in bold": lambda s: said(f"password: **{s}**"),
    "prompt, next line": lambda s: said(f"Password:\n{s}"),
    "prompt in JSON, next line": lambda s: sent(json.dumps({"content": f"Password:\n{s}"})),
    "prompt, name last": lambda s: said(f"Use {s} as the API key"),
    "prompt, field last": lambda s: said(f"Type '{s}' into the password field"),
    "assignment": lambda s: said(f"export SHOP_PASS={s}"),
    "assignment of a token": lambda s: logged(f'GH_PAT="{s}"'),
    "assignment of a key": lambda s: logged(f"SECRET_KEY_BASE={s}"),
    "log in columns": lambda s: logged(f"token:\t{s}"),
    "log with an arrow": lambda s: logged(f"token => {s}"),
    "log of a header": lambda s: logged(f"Authorization: Basic {s}"),
    "command": lambda s: sent(f"AUTH {s}"),
    "event": lambda s: sent(f'42["auth","{s}"]'),
    "logged headers in pairs": lambda s: logged(json.dumps({"headers": [["x-api-key", s]]})),
    "returned headers in pairs": lambda s: CallEnded(call=1, status="completed", output=[["x-api-key", s]]),
    "reset link with a query": lambda s: asked(f"/reset?u=7&t={s}"),
    "link to set a password": lambda s: asked(f"/set-password/{s}"),
    "log": lambda s: logged(f"token {s}"),
    "log with a sign": lambda s: logged(f"refreshed, accessToken = {s}"),
    "frame": lambda s: sent(f"CONNECT\nlogin:ada\npasscode:{s}\n\n"),
    "frame header": lambda s: sent(f"CONNECT\nX-Auth-Token:{s}\n\n"),
    "element": lambda s: sent(f'<wsse:Password Type="PasswordText">{s}</wsse:Password>'),
    "recovery codes": lambda s: served(json.dumps({"recovery_codes": [s]})),
    "variable": lambda s: sent(
        json.dumps({"query": "mutation($p:String){in(password:$p)}", "variables": {"p": s}})
    ),
    "reset link": lambda s: asked(f"https://x.test/reset-password/{s}"),
    "reset link with a user": lambda s: served(f'<a href="/accounts/reset/MQ/{s}/">', "text/html"),
    "invitation": lambda s: CallEnded(call=1, status="completed", output=f"Open https://x.test/invite/{s}"),
    "nonce in a page": lambda s: served(f"<script>var settings={{nonce:'{s}'}}</script>", "text/html"),
    "nonce in a query": lambda s: asked(f"/save?_wpnonce={s}"),
    "nonce in a header": lambda s: asked("/save", X_WP_Nonce=s),
    "encoded cookie": lambda s: cookie("flash=" + quote(f"info={s}&ok=1", safe="")),
    "shown once": lambda s: page("Here is your access token. Copy it now.", " ", s),
    "curl": lambda s: said(f"Run curl -s -u ada:{s} https://x.test/"),
    "German": lambda s: said(f"Mein Passwort ist {s}"),
    "Russian": lambda s: logged(f"Пароль: {s}"),
    "Chinese": lambda s: said(f"密码\uff1a{s}，请登录"),
    "French field": lambda s: typed(s, label="Votre mot de passe"),
    "compressed": lambda s: sent(gzip.compress(json.dumps({"password": s}).encode())),
    "UTF-16": lambda s: served(json.dumps({"api_key": s}).encode("utf-16")),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_planted_secret_goes_from_there_and_from_everywhere(route):
    for secret in (token for seed in range(10) for token in tokens(seed)):
        planted, echo = redacted(ROUTES[route](secret), said(f"« {secret} »"))
        assert echo.text == "« [redacted:1] »" or secret not in echo.text
        assert secret.encode() not in msgspec.msgpack.encode(planted)


@pytest.mark.parametrize(
    "name",
    ["SHOP_PASS", "GH_PAT", "APIKEY", "SECRET_KEY_BASE", "PGPASSWORD", "DB_PWD", "npm_config__authToken"],
)
def test_a_variable_is_known_by_its_name_and_remembered(name):
    redactor = Redactor(environment={name: S, "UNUSED_TOKEN": "n0t-in-the-run-4x7q"})
    assert redactor.redact([said(S)])[0].text == "[redacted:1]"
    assert [(each.placeholder, each.variable) for each in redactor.take_sources(0)] == [(1, name)]


def test_a_password_in_a_variables_url():
    assert redacted(said(S), environment={"DATABASE_URL": f"postgres://u:{S}@db/x"})[0].text == "[redacted:1]"


@pytest.mark.parametrize(
    "field",
    [
        {"name": "2fa"},
        {"label": "Enter the 6-digit code we sent you"},
        {"name": "code", "label": "Verification code"},
        {"id": "otp"},
    ],
)
def test_a_one_time_code(field):
    _, request = redacted(typed("649466", **field), sent('{"x":"649466","order":16494661}'))
    assert request.data == b'{"x":"[redacted:1]","order":16494661}'


def test_a_code_beside_its_label():
    assert (
        redacted(page("Your verification code is:", " ", "482913"), said("482913"))[1].text == "[redacted:1]"
    )


def test_a_code_that_is_joined_from_boxes():
    boxes = [
        typed(digit, n, **({"autocomplete": "one-time-code"} if n == 1 else {}))
        for n, digit in enumerate("304593", 1)
    ]
    *keys, request = redacted(*boxes, sent("x=304593"))
    assert b"304593" not in request.data
    assert all(key.text.startswith("[redacted") for key in keys)


@pytest.mark.parametrize("part", [slice(1, None), slice(None, -1), slice(6, 18), slice(None, 7)])
def test_a_long_part_of_a_known_secret(part):
    key = "Zq7Lm2Xv9Kp4Rt8Wy3Nc6Bd1"
    assert redacted(said(f"« {key[part]} »"), secrets=[key])[0].text == "« [redacted:1] »"


def test_a_secret_that_is_cut_into_text_nodes():
    [changed] = redacted(page("key: Zq8x", "K2mN", "7pL4 and on"), secrets=[S])
    assert msgspec.msgpack.decode(changed.changes)[0][4] == ["key: [redacted:1]", "", " and on"]


@pytest.mark.parametrize(
    "spelling",
    [
        lambda text: text.encode("cp1252"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode().decode("cp1252").encode(),
        lambda text: text.encode("cp1252").decode(errors="replace").encode(),
    ],
)
def test_another_encoding_hides_no_secret(spelling):
    [body] = redacted(served(spelling("<Grüße-aus-Köln7>"), "text/plain"), secrets=["Grüße-aus-Köln7"])
    assert (b"[redacted:1]" in body.data, spelling("aus") in body.data, body.redacted) == (True, False, True)


def test_what_one_trial_has_learnt_holds_for_the_next():
    shared = SharedSecrets()
    redacted(
        typed("Tr0ub4dor-horse!", type="password"), asked("/", Authorization=f"Bearer {S}"), shared=shared
    )
    assert redacted(said(f"Tr0ub4dor-horse! {S}"), shared=shared)[0].text == "[redacted:1] [redacted:2]"


HARMLESS = [
    served('{"example": {"password": "string", "api_key": "YOUR_API_KEY", "token": "<token>"}}'),
    served('{"password": "Passwort", "token": "Jeton", "secret": "密钥", "bearer": "bearer authentication"}'),
    served('{"passphrase": "private key passphrase (optional)", "resetPassword": "/api/v1/users/reset"}'),
    served('{"token": "ETH", "tokens": [{"symbol": "WBTC"}], "session": "2027-01-02T10:00:00Z"}'),
    served('const u="/ch?session_id="+encodeURIComponent(id);x={token:"a1b2c3d4e5f6"}', "text/javascript"),
    served("<script>u='/ch?session_id='+encodeURIComponent(id));''</script>", "text/html"),
    served(".sk-fading-circle-bounce-delay-12{}.token{content:'password: a1b2c3d4'}", "text/css"),
    served(
        '<img src="/reset/banner.3f9a1c77b2e04d58.png"> <a href="/verify/your-email-address-now">',
        "text/html",
    ),
    page(["script", 1], 'i18n={password:"Kennwort",token:"Zugriffstokenverwaltung"}'),
    page("Fix token parsing", "3c8e61b709d41c7e2b05a4f38a6c1e07b5d92f4a", "Your password is required."),
    said("The password is incorrect, the token is expired, and my password was forgotten. Pin 3 items."),
    said("Reset the password for user: kim@example.com. Then fill in Password:\nUsername"),
    said("The password for the account that is blocked. Use sunshine as the password hint. Password - 2024"),
    said("Paste https://x.test/a1b2c3d4e5 into the token page. 3 is the pin count."),
    logged("PASSWORD_MIN_LENGTH=twelve CACHE_KEY=products-2024 TOKEN_FILE=a1b2c3d4e5f6"),
    sent('[["token","authentication_required"],["id","token","3c8e61b709d41c7e2b05"]]'),
    served('<link href="/reset.css?v=3f9a1c77b2e04d58">', "text/html"),
    asked("/confirm?order=0b9e6f0c-51d7-4c0a-9a57-3f1d2c7e8b44"),
    said(
        "docker run -u 1000:1000 x; curl -u ada:$PASSWORD https://x.test. Passwort vergessen? Senha: obrigatória"
    ),
    page("Order number", "482913", "PIN", "10023411"),
    typed("deploy-bot-2", label="Token name"),
    typed("kim@example.com", label="Email to send a link to"),
    said("rows.sort(key=attrgetter); close(code=NORMAL_CLOSURE); def login(user=None, password=None):"),
    said('Client(api_key=os.environ["KEY"]). Pass stdout=PIPE, or pass `strict_map_key`.'),
    logged("token refreshed in 1200ms; session started"),
    EffectSeen(
        number=1,
        kind="storage",
        operation="localStorage.setItem",
        target="i18n",
        value='{"password":"Hasło"}',
    ),
]


@pytest.mark.parametrize("record", HARMLESS)
def test_what_is_no_secret_stays(record):
    before = msgspec.msgpack.encode(record)
    assert msgspec.msgpack.encode(redacted(msgspec.structs.replace(record))[0]) == before


def carriers(name, value):
    return [
        CallStarted(number=1, name="do", input={name: value, "amount": 5}),
        CallStarted(number=1, name="do", input={name: [value]}),
        sent(json.dumps({name: value}), "application/json"),
        sent(json.dumps([{"name": name, "value": value}]), "application/json"),
        sent(json.dumps({"query": f"{{do({name}:$v)}}", "variables": {"v": value}}), "application/json"),
        asked(f"/do?{name}={value}"),
        typed(value, name=name),
        page(["select", 0, {"name": name}, {"value": value}]),
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("toToken", "ETH"),
        ("from_token", "MATIC"),
        ("sellToken", "wstETH"),
        ("baseToken", "usdc"),
        ("buyToken", "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"),
        ("token", "BTC"),
        ("favoriteCookie", "oatmeal"),
        ("priorAuthorization", "Approved"),
        ("isSecret", "false"),
    ],
)
def test_a_name_that_only_ends_like_a_secrets_keeps_what_cannot_be_one(name, value):
    for record in carriers(name, value):
        assert b"[redacted" not in msgspec.msgpack.encode(redacted(record))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("toToken", S),
        ("userToken", "4821"),
        ("roomToken", "K7QX"),
        ("roomToken", "QXJDKF"),
        ("jupyterToken", "sunshine"),
        ("walletToken", "0x" + "a1" * 32),
        ("token", "QXJD"),
        ("smsToken", "QXJ"),
        ("resetToken", "QXJDK"),
        ("adminToken", "root"),
        ("clientSecret", "tiger"),
        ("sessionCookie", "tiger"),
        ("newPassword", "ETH"),
        ("pin", "739"),
    ],
)
def test_a_short_password_or_code_still_goes(name, value):
    for record in carriers(name, value):
        assert value.encode() not in msgspec.msgpack.encode(redacted(record))


def test_a_weak_find_goes_only_where_it_stands():
    words = f"iphone-15-pro products sunshine {uuid.UUID(int=7 << 90)}"
    *found, message = redacted(
        cookie("recently_viewed=iphone-15-pro"),
        served('{"password": "sunshine"}'),
        cookie("state=" + quote(f"cart={uuid.UUID(int=7 << 90)}&n=1")),
        said(words),
        environment={"CACHE_KEY": "products", "TOKEN_FILE": "products", "SSH_AUTH_SOCK": "products"},
    )
    assert message.text == words
    assert all(b"[redacted" in msgspec.msgpack.encode(each) for each in found)


def test_a_password_that_is_a_word_leaves_scripts_and_other_words_alone():
    script = "JSON.stringify(typeof x == 'sunshine')"
    _, code, message = redacted(
        typed("sunshine", type="password"), served(script, "text/javascript"), said("sunshines sunshine")
    )
    assert (code.data.decode(), code.redacted, message.text) == (script, False, "sunshines [redacted:1]")


def test_redaction_keeps_the_structure_around_it():
    chance = random.Random(1)
    for _ in range(2000):
        token = base64.b64encode(chance.randbytes(128)).decode()
        [body] = redacted(
            served(
                json.dumps({"access_token": token, "image": token[::-1][1:] + "=", "n": 1}, separators=",:")
            )
        )
        assert json.loads(body.data).keys() == {"access_token", "image", "n"}
    [request] = redacted(asked("https://x.test/hooks/T01/b7x"), secrets=["/hooks/T01/b7x"])
    assert request.url == "https://x.test/[redacted:1]"
    frame = b"\x02\0\0\0" + (S * 2).encode() + b"rest"
    [binary] = redacted(sent(frame, "application/octet-stream"), secrets=[S * 2])
    assert (len(binary.data), binary.data[-4:], S.encode() in binary.data) == (len(frame), b"rest", False)


@pytest.mark.parametrize("header", ["x-api-key", "x-goog-api-key", "Authorization"])
def test_a_short_model_key_that_a_provider_echoes_goes(header):
    redactor = Redactor()
    redactor.learn(headers=[(header, "sk-1234")])
    (record,) = redactor.redact([logged("Incorrect: sk-1234.")], last=True)
    assert record.text == "Incorrect: [redacted:1]."


def test_a_pair_under_a_secret_key_is_masked_as_any_list_there_is():
    by_place = ByPlace(KnownSecrets())
    first, second = "my-secret-token", "Tr0ub4dor3xQ9zLm27"
    masked = json.dumps(by_place.mask_json({"password": [first, second]}))
    assert (first in masked, second in masked) == (False, False)
