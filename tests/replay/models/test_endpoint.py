"""The environment means to us what it means to the official clients."""

import os
from datetime import date

import anthropic
import openai
import pytest
from aiohttp import web

from replay.cassette.records import Message
from replay.cassette.redaction.redactor import Redactor
from replay.errors import InputError
from replay.models.client import ModelError
from replay.models.endpoint import ModelEndpoint
from tests.support.asking import ask
from tests.support.model_server import ModelServer

TOKEN, GATEWAY_KEY = "made-up-t0ken-4471", "made-up-gateway-9183"
CUSTOM = f"X-Gateway-Auth: Bearer {GATEWAY_KEY}\r\nnot a header\nX-Team: checkout-team"
COMPARED = ("authorization", "x-api-key", "openai-organization", "openai-project",
            "x-gateway-auth", "x-team")  # fmt: skip


@pytest.fixture
def environment(monkeypatch):
    for name in list(os.environ):
        if (
            name.startswith(("OPENAI_", "ANTHROPIC_", "OLLAMA_", "GOOGLE_", "GEMINI_"))
            or "_PROXY" in name.upper()
        ):
            monkeypatch.delenv(name)

    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_all


@pytest.fixture
def server(environment):
    with ModelServer() as server:
        environment(**server.environment)
        yield server


@pytest.mark.parametrize(
    ("provider", "variables"),
    [
        ("anthropic", {"ANTHROPIC_API_KEY": "key"}),
        ("anthropic", {"ANTHROPIC_AUTH_TOKEN": TOKEN, "ANTHROPIC_CUSTOM_HEADERS": CUSTOM}),
        ("anthropic", {"ANTHROPIC_AUTH_TOKEN": TOKEN, "ANTHROPIC_API_KEY": "key"}),
        ("anthropic", {"ANTHROPIC_AUTH_TOKEN": TOKEN, "ANTHROPIC_API_KEY": ""}),
        ("openai", {"OPENAI_API_KEY": "key", "OPENAI_ORG_ID": "org-1", "OPENAI_PROJECT_ID": "proj_1"}),
        (
            "openai",
            {"OPENAI_API_KEY": "key", "OPENAI_CUSTOM_HEADERS": f"{CUSTOM}\nAuthorization: Basic eDp5"},
        ),
    ],
)
async def test_we_send_the_headers_that_the_official_client_does(server, environment, provider, variables):
    environment(**variables)
    seen = []
    server.default = lambda request: (
        seen.append([request.headers.getall(name, None) for name in COMPARED]) or "OK"
    )
    with anthropic.Anthropic() if provider == "anthropic" else openai.OpenAI() as client:
        api = client.messages if provider == "anthropic" else client.chat.completions
        api.create(model="m", messages=[], max_tokens=1)
    await ask(f"{provider}:m")
    assert (seen[1], server.hits[1].path) == (seen[0], server.hits[0].path)


async def test_the_version_of_messages_is_named(server):
    await ask("anthropic:m")
    assert date.fromisoformat(server.hits[0].headers["anthropic-version"])


async def test_another_key_gets_none_of_the_usual_accounts_headers(server, environment):
    environment(OTHER="key", OPENAI_ORG_ID="org-1", OPENAI_CUSTOM_HEADERS=CUSTOM)
    await ask("openai:m", None, "OTHER")
    assert [text for text in ("org-1", GATEWAY_KEY) if text in str(server.hits[0].headers)] == []


async def test_no_credential_comes_back_in_a_reply_an_error_or_a_cassette(server, environment):
    variables = {"ANTHROPIC_AUTH_TOKEN": TOKEN, "ANTHROPIC_CUSTOM_HEADERS": CUSTOM}
    environment(**variables)
    quoted, hidden = f"{TOKEN} {GATEWAY_KEY} checkout-team", "[redacted] [redacted] checkout-team"
    server.will(quoted, web.Response(status=401, text=quoted))
    assert await ask("anthropic:m") == hidden
    with pytest.raises(ModelError) as raised:
        await ask("anthropic:m")
    assert str(raised.value) == f"HTTP 401: {hidden}"
    assert "made-up" not in repr(ModelEndpoint.of("anthropic:m"))
    [message] = Redactor(environment=variables).redact(
        [Message(number=1, role="tool", text=quoted)], last=True
    )
    assert "made-up" not in message.text and message.text.endswith("checkout-team")


@pytest.mark.parametrize("line", [f"X Key: {GATEWAY_KEY}", f"X-Key: {GATEWAY_KEY}é", f": {GATEWAY_KEY}"])
def test_a_header_that_cannot_be_sent_is_refused_by_the_name_of_its_variable(server, environment, line):
    environment(OPENAI_CUSTOM_HEADERS=line)
    with pytest.raises(
        InputError, match=r"^OPENAI_CUSTOM_HEADERS has a character that a header cannot hold$"
    ):
        ModelEndpoint.of("openai:m")


@pytest.mark.parametrize(
    ("provider", "variable", "value", "base_url"),
    [
        ("ollama", "OLLAMA_HOST", "localhost", "http://localhost:11434/v1"),
        ("ollama", "OLLAMA_HOST", ":7", "http://127.0.0.1:7/v1"),
        ("ollama", "OLLAMA_HOST", "[::1]:7/llm/", "http://[::1]:7/llm/v1"),
        ("ollama", "OLLAMA_HOST", "https://localhost", "https://localhost/v1"),
        ("ollama", "OLLAMA_BASE_URL", "http://localhost/own", "http://localhost/own"),
        ("google", "GOOGLE_GEMINI_BASE_URL", "http://localhost/ai", "http://localhost/ai/v1beta/openai"),
        (
            "google",
            "GOOGLE_GEMINI_BASE_URL",
            "http://localhost/v1beta/openai/",
            "http://localhost/v1beta/openai",
        ),
    ],
)
def test_a_variable_that_names_a_server_gets_the_path_of_our_api(
    environment, provider, variable, value, base_url
):
    environment(**{variable: value})
    assert ModelEndpoint.of(f"{provider}:m").base_url == base_url


def test_googles_keys_rank_as_in_its_client(environment):
    environment(GEMINI_API_KEY="second", GOOGLE_API_KEY="first")
    assert ModelEndpoint.of("google:m").key == "first"


async def test_all_proxy_is_obeyed_even_without_a_scheme(server, environment):
    environment(ALL_PROXY=server.url.removeprefix("http://"))
    assert await ask("openai:m", "http://model.localhost:9/v1") == "OK"
    environment(ALL_PROXY=server.url.replace("http", "socks5"))
    with pytest.raises(ModelError, match="is not an HTTP proxy"):
        await ask("openai:m", "http://model.localhost:9/v1")
