"""A page on this machine may well write to another, as a front end does to a live API."""

from collections.abc import Callable
from importlib.resources import files

from cdprecorder.capture.capture import Capture
from cdprecorder.capture.stacks import HOOKS_URL
from cdprecorder.capture.target import Target
from cdprecorder.guard.guard import REFUSED, writes
from cdprecorder.plumbing.cdp import FetchReply, Params
from replay.errors import InputError
from replay.text.urls import origin_of


def refuse_remote_writes(
    allow: Callable[[str], None], warnings: list[str]
) -> Callable[[Params], FetchReply | None]:
    """A rule for each request. `allow` raises for a site that must not be written to."""

    def rule_on(paused: Params) -> FetchReply | None:
        if not writes(paused):
            return None
        try:
            allow(url := paused["request"]["url"])
        except InputError:
            _tell(url, warnings)
            return REFUSED
        return None

    return rule_on


def mute_remote_sockets(capture: Capture, allow: Callable[[str], None], warnings: list[str]) -> None:
    def opened(_: Target, params: Params) -> None:
        try:
            allow("http" + params["url"].removeprefix("ws"))
        except InputError:
            _tell(params["url"], warnings)

    capture.listen("Network.webSocketCreated", opened)
    script = (files(__package__) / "remote_sockets.js").read_text("utf-8")
    capture.prelude.replace(f"{script}//# sourceURL={HOOKS_URL}", capture.targets.values())


def _tell(url: str, warnings: list[str]) -> None:
    warning = f"a write to {origin_of(url)} was refused: it is not on this machine; pass --allow-remote"
    warnings.extend({warning}.difference(warnings))
