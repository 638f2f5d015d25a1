"""Suites and arguments for `run`."""

from tests.support.site import tool

MODEL = ("--model", "openai:scripted")
LISTED = {"tools": {"definitions": [{"name": "a"}]}}
HANGS = "await new Promise(() => {})"
THREE_TOOLS = tool("quick", "return 1") + tool("hangs", HANGS) + tool("spins", "for (;;);")


def suite(*checks, user="Go", **more):
    """Of one case, which by default expects no call."""
    return {"cases": [{"id": "one", "user": user, "checks": list(checks or [{"calls": []}])}], **more}
