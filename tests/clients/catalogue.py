"""The clients: how each is run, what its model says, and what must be recorded of it."""

from collections.abc import Callable
from typing import NamedTuple

from tests.benchmarks.harness import ROOT
from tests.clients import scripts
from tests.clients.installs import AGENTS, node_program, node_script, python_with
from tests.support import tea_room

PROMPT = "type Ada, buy black tea"
NO_TELEMETRY = {
    "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1",
    "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
    "SE_AVOID_STATS": "true",
    "SE_OFFLINE": "true",
}  # browser-use's agent sets its own, and the others send none unless asked to

_CALL = 'call hours {"day": "Monday"}'
_BUYING = ("type Guest Ada", "click Buy")


class Client(NamedTuple):
    package: str
    api: str
    command: Callable  # of the site's URL
    script: Callable
    steps: tuple
    answer: str | None = scripts.ANSWER  # None if no reply of its model is a word to the user
    options: tuple = ()  # of `record` and `replay`
    opens_the_page: bool = False
    has_steps_of_its_own: bool = False  # besides `steps`, of kinds that no model asked for


def _playwright_mcp():
    return [node_program("playwright-mcp"), "--cdp-endpoint", "{cdp_url}"]


def _devtools_mcp():
    return [node_program("chrome-devtools-mcp"), "--browserUrl", "{cdp_url}"]


def _ai_sdk(provider, *server):
    return [*node_script("ai_sdk.mjs"), provider, PROMPT, *server]


CLIENTS = [
    Client(
        "browser-use",
        "Chat Completions",
        lambda _: [python_with("browser-use"), ROOT / "tests/support/agents/browser_use_agent.py", PROMPT],
        tea_room.for_browser_use,
        ("click Help", "type Guest input", *_BUYING),  # it empties a field first
        has_steps_of_its_own=True,
    ),
    Client(
        "@browserbasehq/stagehand",
        "Responses",
        lambda url: [*node_script("stagehand.mjs"), PROMPT, url],
        lambda: tea_room.for_stagehand("act"),
        ("navigate SITE", "press Guest Backspace", *_BUYING),  # it empties a field first
        opens_the_page=True,
        answer=None,
        options=("--allow-origin", "chrome-extension://*"),
    ),
    Client(
        "@playwright/mcp",
        "Responses",
        lambda _: _ai_sdk("openai", *_playwright_mcp()),
        lambda: scripts.for_playwright_mcp(webmcp=True),
        (_CALL, *_BUYING),
    ),
    Client(
        "chrome-devtools-mcp",
        "Responses",
        lambda _: _ai_sdk("openai", *_devtools_mcp(), "--categoryExperimentalWebmcp"),
        scripts.for_devtools_mcp,
        (_CALL, *_BUYING),
    ),
    Client(
        "ai",
        "Anthropic, streamed",
        lambda _: _ai_sdk("anthropic", *_playwright_mcp()),
        scripts.for_playwright_mcp,
        _BUYING,
    ),
    Client(
        "google-genai",
        "Gemini",
        lambda _: [python_with("google-genai", "playwright"), AGENTS / "genai_agent.py", PROMPT],
        scripts.for_selectors,
        _BUYING,
    ),
    Client(
        "selenium",
        "Gemini, streamed",
        lambda url: [python_with("selenium", "google-genai"), AGENTS / "selenium_agent.py", PROMPT, url],
        scripts.for_selectors,
        ("navigate SITE", *_BUYING),
        opens_the_page=True,
    ),
]
