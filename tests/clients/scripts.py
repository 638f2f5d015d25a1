"""Scripted models (test doubles) that buy tea with each client's tools. They read handles from the request."""

from tests.support.model_server import Say
from tests.support.tea_room import last_match

ANSWER = "Bought."


def _calling(name, arguments, pattern="()"):
    async def say(request):
        return Say("One moment.", calls=[(name, arguments(await last_match(request, pattern)))])

    return say


def for_playwright_mcp(webmcp=False):
    return [
        _calling("browser_snapshot", lambda _: {}),
        *[_calling("webmcp_hours", lambda _: {"day": "Monday"})] * webmcp,
        _calling("browser_type", lambda ref: {"target": ref, "text": "Ada"}, r"textbox [^\[]*\[ref=(\w+)"),
        _calling("browser_click", lambda ref: {"target": ref}, r"button [^\[]*\[ref=(\w+)"),
        ANSWER,
    ]


def for_devtools_mcp():
    page = {"pageId": 1}
    hours = {"toolName": "hours", "input": '{"day": "Monday"}'}
    return [
        _calling("execute_webmcp_tool", lambda _: page | hours),
        _calling("take_snapshot", lambda _: page),
        _calling("fill", lambda uid: page | {"uid": uid, "value": "Ada"}, r"uid=(\w+) textbox"),
        _calling("click", lambda uid: page | {"uid": uid}, r"uid=(\w+) button"),
        ANSWER,
    ]


def for_selectors():
    return [
        _calling("fill", lambda _: {"selector": "input", "text": "Ada"}),
        _calling("click", lambda _: {"selector": "[onclick*=black]"}),
        ANSWER,
    ]
