"""Where the tap sends a request, and where it never does."""

import sys
from urllib.parse import urlsplit

import openai
import pytest
from aiohttp import web

from cdprecorder.proxy.model_tap.upstreams import read_upstreams
from replay.errors import InputError
from replay.models.providers import PROVIDERS
from tests.support.clients import run_cli
from tests.support.model_server import Say, reply
from tests.support.model_tap import HELLO, gaps, send


def test_only_the_upstream_can_be_reached(model, site, tapped, cassette):
    other = site.url.removeprefix("http://")
    with tapped() as tap:
        root = tap.base.removesuffix("/v1")
        for path in (
            "/v1/../x",
            "/v1/%2e%2e/x",
            "/v1/..%2Fx",
            "/v1/%252e%252e/x",
            "/v1x",
            "/x",
            f"@{other}/v1",
        ):
            assert send(root + path).status == 404, path
        for page in ({"Origin": site.url}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}):
            assert send(tap.chat, **page).status == 403
        assert model.hits == []
        assert send(tap.chat, Host=other).status == 200
        assert send(f"{tap.environment['ANTHROPIC_BASE_URL']}//{other}/x").status == 200
        for location, shown in [("/v1/next", urlsplit(tap.base).path + "/next"), (site.url, site.url)]:
            model.will(web.Response(status=307, headers={"Location": location}))
            assert send(tap.chat).headers["Location"] == shown
    assert (len(model.hits), site.hits) == (4, [])
    assert gaps(cassette)[-1] == "a model call was redirected away from the tap"


@pytest.mark.parametrize("exempt", ["", "127.0.0.1"])
def test_the_users_proxy_stands_between_tap_and_upstream(model, site, tapped, monkeypatch, exempt):
    monkeypatch.setenv("HTTP_PROXY", site.url.replace("//", "//me:pw@"))
    monkeypatch.setenv("NO_PROXY", exempt)
    site["/v1/chat/completions"] = lambda _: web.json_response(reply("chat", Say("By proxy")))
    with tapped() as tap:
        for name, value in tap.environment.items():
            monkeypatch.setenv(name, value)
        answer = openai.OpenAI(api_key="none").chat.completions.create(**HELLO).choices[0].message.content
    assert answer == ("OK" if exempt else "By proxy")
    seen = [(hit.headers["Host"], hit.headers["Proxy-Authorization"]) for hit in site.hits]
    assert seen == ([] if exempt else [(model.url.removeprefix("http://"), "Basic bWU6cHc=")])


def test_upstreams_are_the_earlier_values_else_the_vendors(model, monkeypatch):
    def bases():
        return {upstream.variable: str(upstream.base) for upstream in read_upstreams().values()}

    assert bases() == model.environment
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    assert list(bases().values()) == ["https://api.openai.com/v1", "https://api.anthropic.com", model.url]
    monkeypatch.setenv("OPENAI_API_BASE", model.url)
    assert bases()["OPENAI_API_BASE"] == bases()["OPENAI_BASE_URL"] == model.url
    monkeypatch.setenv("ANTHROPIC_API_BASE", "localhost:8000")
    with pytest.raises(InputError, match="ANTHROPIC_API_BASE is not an http"):
        bases()


def test_no_model_tap_leaves_the_variables_alone(model, shared_browser, cassette):
    agent = [sys.executable, "-c", "import os; print(os.environ['OPENAI_BASE_URL'])"]
    run = run_cli("record", "-o", cassette, "--attach", shared_browser.url, "--no-model-tap", "--", *agent)
    assert run.stdout == f"{model.url}/v1\n"


@pytest.mark.parametrize("ending", [None, "", "/"])
def test_a_client_that_adds_v1_to_the_vendors_url_still_reaches_it(model, tapped, monkeypatch, ending):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "" if ending is None else model.url + ending)
    monkeypatch.setitem(PROVIDERS, "anthropic", PROVIDERS["anthropic"]._replace(base_url=model.url))
    with tapped() as tap:
        url = f"{tap.environment['ANTHROPIC_BASE_URL']}/messages"
        send(url, HELLO | {"max_tokens": 9}, **{"anthropic-version": "2023-06-01"}).read()
    assert [hit.path for hit in model.hits] == ["/v1/messages"]
