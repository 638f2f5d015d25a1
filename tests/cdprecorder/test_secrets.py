"""One run plants made-up secrets by every route, and none may be in the file."""

import base64
import html
import json
import os
import sys
from urllib.parse import quote, quote_plus

from aiohttp import web

from cdprecorder import Trial
from replay.cassette.placeholders import is_placeholder
from tests.support.cassette_bytes import everything_in
from tests.support.clients import run_cli
from tests.support.paths import AGENTS
from tests.support.site import echo_socket, tool

SECRET = {
    "typed": 'Tr0ub"4dor &/é3x',
    "filled": "correct horse battery",
    "short": "7391",
    "card": "4000 0566 5566 5556",
    "variable": "vQ7-made-up-Env9",
    "declared": "plainword",
    "shaped": "sk-ant-api03-Zx9Yw8Vu7Ts6Rq5Po4Nm3",
    "model_key": "mK4-made-up-Model2",
    "header": "hD2-made-up-Header5",
    "bearer": "bR6-made-up-Bearer1",
    "cookie": "cK8-made-up-Cookie3",
    "script_cookie": "sC1-made-up-Cookie7",
    "code": "oA5-made-up-Code4",
    "fragment": "fR3-made-up-Fragment8",
    "hidden": "hN9-made-up-Csrf6",
    "response": "rS0-made-up-Response2",
    "stored": "sT4-made-up-Storage9",
    "socket": "wS7-made-up-Socket1",
    "argument": "aG2-made-up-Argument5",
    "flag": "fL6-made-up-Flag3",
}
PAGE = f"""
    <form method=post action=/session>
        <input id=password name=word type=password oninput="this.setAttribute('value', this.value)">
        <button id=reveal type=button onclick="password.type = 'text'">Show</button>
        <input id=again name=second type=password><input id=card name=n autocomplete=cc-number>
        <input id=pin name=p type=password><textarea id=notes name=notes></textarea>
        <input type=hidden name=csrf_token value="{SECRET["hidden"]}"><button id=send>Log in</button>
    </form><p id=out>Secret Garden</p>""" + tool(
    "spread",
    """
    const issued = await (await fetch('/issue')).json();
    const [bearer, cookie, stored, socketKey] = issued.reversed.map((text) => [...text].reverse().join(''));
    await fetch('/api?text=' + encodeURIComponent(input.text), {method: 'POST',
        headers: {Authorization: 'Bearer ' + bearer},
        body: JSON.stringify({input, max_tokens: 5, wrapped: btoa('x' + bearer), again: JSON.stringify(input)})});
    document.cookie = 'session=' + cookie; document.cookie = 'consent=1; path=/';
    localStorage.setItem('auth', JSON.stringify({refresh_token: stored})); sessionStorage.copy = issued.access_token;
    const socket = new WebSocket('/socket'); await new Promise((resolve) => socket.onopen = resolve);
    socket.send(JSON.stringify({token: socketKey})); await new Promise((resolve) => socket.onmessage = resolve);
    out.append(' ', input.text, bearer, stored); out.dataset.x = issued.access_token;
    return [input, issued.access_token, cookie];""",
)


def spellings(secret):
    escaped = json.dumps(secret)[1:-1]
    core = base64.b64encode(f"x{secret}".encode()).decode()[4:-4]
    pieces = [secret[:8], secret[-8:], secret.replace(" ", "")] if len(secret) > 8 else []
    return {
        secret,
        quote(secret, safe=""),
        quote_plus(secret),
        html.escape(escaped),
        escaped,
        core or secret,
        *pieces,
    }


def test_no_planted_secret_is_in_the_cassette(site, cassette, tmp_path):
    site.page(PAGE, "/form")
    site["/socket"] = echo_socket
    site["/login"] = lambda _: web.Response(
        status=302,
        headers={
            "Location": f"/form?code={SECRET['code']}&token_count=3#access_token={SECRET['fragment']}",
            "Set-Cookie": f"sid={SECRET['cookie']}; HttpOnly",
        },
    )
    disguised = [SECRET[name][::-1] for name in ("bearer", "script_cookie", "stored", "socket")]
    site["/issue"] = lambda _: web.json_response({"access_token": SECRET["response"], "reversed": disguised})
    reply = {"choices": [{"message": {"role": "assistant", "content": f"I used {SECRET['typed']}"}}]}
    site["/v1/chat/completions"] = lambda _: web.json_response(reply)
    (planted := tmp_path / "planted.json").write_text(json.dumps(SECRET))
    variables = {
        "SHOP_TOKEN": SECRET["variable"],
        "WORD": SECRET["declared"],
        "OPENAI_API_KEY": SECRET["model_key"],
    }
    agent = [sys.executable, AGENTS / "leaky_agent.py", f"{site.url}/", planted]

    run = run_cli(
        *(
            "record",
            "-o",
            cassette,
            "--secret",
            "WORD",
            "--",
            *agent,
            SECRET["variable"],
            "--token",
            SECRET["flag"],
        ),
        env={**os.environ, **variables, "OPENAI_BASE_URL": f"{site.url}/v1"},
    )
    assert run.returncode == 0, run.stderr

    submitted = next(hit for hit in site.hits if hit.path == "/session")
    assert f"word={quote_plus(SECRET['typed'])}&".encode() in submitted.body
    stored = everything_in(cassette)
    leaks = {
        name: spelt
        for name, secret in SECRET.items()
        for spelt in spellings(secret)
        if spelt.encode() in stored
    }
    leaks.pop("short", None)  # four digits can occur by chance, in a port or an id
    assert leaks == {}
    assert f"p={SECRET['short']}".encode() not in stored
    for ordinary in (b"Secret Garden", b'"max_tokens":5', b"token_count=3", b"consent=1"):
        assert ordinary in stored
    trial = Trial.open(cassette)
    assert trial.calls[0].input["deep"][0][0][0].startswith("[redacted:")
    assert trial.conversation[0].text.count("[redacted:") == 6


def test_passwords_in_closed_roots_dialogs_and_schemas(recorded_page, site, cassette):
    page = """<div id=host></div><div><template shadowrootmode=closed><input autofocus type=password
        onkeydown="event.key == 'Enter' && send(this.value)"></template></div><script>
        const root = host.attachShadow({mode: "closed"});
        root.innerHTML = "<input name=city><input type=password>";
        const send = (value) => fetch("/send", {method: "POST", body: JSON.stringify({value})}).then(() => {});
        </script>"""
    schema = {"type": "object", "properties": {"phrase": {"type": "string", "format": "password"}}}
    with recorded_page(
        site.page(page + tool("enter", "await send(input.phrase)", inputSchema=schema))
    ) as page:
        page.wait_for_function("document.activeElement.localName == 'div'")
        page.keyboard.type("unseen-Horse-1")
        page.keyboard.press("Enter")
        page.evaluate("root.firstChild.focus()")
        page.keyboard.type("Kraków")
        page.evaluate("root.lastChild.focus()")
        page.keyboard.type("closed-Horse-2")
        page.evaluate("send(root.lastChild.value)")
        page.webmcp.call_tool("enter", {"phrase": "schema-Horse-3"})
        page.on(
            "dialog", lambda dialog: dialog.accept("prompt-Horse-4" if "pass" in dialog.message else "Gdańsk")
        )
        page.evaluate("send([prompt('Enter the password for ada:'), prompt('Where to?')])")
    stored = everything_in(cassette)
    assert sum(b"Horse" in hit.body for hit in site.hits) == 4
    assert b"Horse" not in stored
    assert "Gdańsk".encode() in stored
    typed = [action.text for action in Trial.open(cassette).actions if action.kind == "type"]
    assert [is_placeholder(text) or text for text in typed] == [True, "Kraków", True]
