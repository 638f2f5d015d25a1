"""Every CDP command, event and field that we use is in the running browser's own protocol."""

import json
import re

import pytest

from cdprecorder.browser.connection import Connection
from tests.support.busy_site import all_have_reported, busy_site
from tests.support.clients import http, until
from tests.support.paths import ROOT
from tests.support.site import tool

# Fields of later versions of Chrome, which we read only if they are there.
FROM_LATER_VERSIONS = {"toolId", "outputSchema"}
# One function reads several kinds of message here, and looks for the field of each.
OF_ANOTHER_MESSAGE = {"body", "resourceType"}


class Protocol:
    def __init__(self, described):
        domains = described["domains"]
        self.domains = {domain["domain"] for domain in domains}
        self.members = {
            f"{domain['domain']}.{member.get('name') or member['id']}": member
            for domain in domains
            for kind in ("commands", "events", "types")
            for member in domain.get(kind, ())
        }
        self.used, self.unknown = set(), set()

    def watched(self, value, shape, domain, place):
        """A copy of `value` that notes each field that is read from it."""
        if reference := shape.get("$ref"):
            place = reference if "." in reference else f"{domain}.{reference}"
            shape, domain = self.members[place], place.partition(".")[0]
        if isinstance(value, list) and "items" in shape:
            return [self.watched(item, shape["items"], domain, place) for item in value]
        if not (isinstance(value, dict) and "properties" in shape):
            return value
        fields, protocol = {field["name"]: field for field in shape["properties"]}, self

        class Watched(dict):
            def note(self, name):
                (protocol.used if name in fields else protocol.unknown).add((place, name))

            def __getitem__(self, name):
                return self.note(name) or super().__getitem__(name)

            def __contains__(self, name):
                return self.note(name) or super().__contains__(name)

            def get(self, name, *default):
                return self.note(name) or super().get(name, *default)

        return Watched(
            {name: self.watched(item, fields.get(name, {}), domain, place) for name, item in value.items()}
        )

    def watched_part(self, method, part, value):
        return self.watched(
            value, {"properties": self.members[method].get(part, [])}, method.partition(".")[0], method
        )


def read_everything(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        read_everything(value[key])


@pytest.fixture
def protocol(shared_browser):
    return Protocol(json.loads(http(shared_browser.url + "/json/protocol")[1]))


def test_every_method_that_the_source_names_exists(protocol):
    source = "".join(path.read_text() for path in (ROOT / "cdprecorder").rglob("*.py"))
    named = {
        name for name, domain in re.findall(r'"(([A-Z]\w+)\.[a-z]\w+)"', source) if domain in protocol.domains
    }
    assert len(named) > 80
    assert named - protocol.members.keys() == set()


def test_every_field_that_a_busy_recording_sends_or_reads_exists(protocol, monkeypatch, recorded_page, site):
    post, dispatch = Connection.post, Connection._dispatch

    def checked_post(connection, method, params=None, *rest, **more):
        read_everything(protocol.watched_part(method, "parameters", params or {}))
        post(connection, method, params, *rest, **more)

    def watched_dispatch(connection, message):
        if "method" in message:
            message["params"] = protocol.watched_part(
                message["method"], "parameters", message.get("params", {})
            )
        elif "result" in message and (pending := connection._pending.get(message["id"])):
            message["result"] = protocol.watched_part(pending[0], "returns", message["result"])
        dispatch(connection, message)

    monkeypatch.setattr(Connection, "post", checked_post)
    monkeypatch.setattr(Connection, "_dispatch", watched_dispatch)
    everything = """
        localStorage.a = 1; sessionStorage.clear(); location.hash = "x"; prompt("Name?");
        console.log({a: [1]}); setTimeout(() => null.x);
        await fetch('/big', {method: 'POST', body: new Blob(['x'])}); await fetch('http://127.0.0.1:9').catch(() => {});
        await new Promise((resolve) => new WebSocket('/refused').onclose = resolve);
        throw new Error('the end')"""
    with recorded_page(busy_site(site)) as page:
        until(lambda: page.title() is not None and all_have_reported(site))
        page.goto(site.page(tool("everything", everything), "/tools"))
        with pytest.raises(Exception, match="invocation failed"):
            page.webmcp.call_tool("everything", {})
    assert len(protocol.used) > 100
    assert {name for _, name in protocol.unknown} <= FROM_LATER_VERSIONS | OF_ANOTHER_MESSAGE, (
        protocol.unknown
    )
