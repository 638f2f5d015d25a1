"""A page on this machine may well write to another, as a front end does to a live API."""

from collections.abc import Callable

from cdprecorder.cdp import FetchReply, Params
from cdprecorder.guard.guard import REFUSED, writes
from replay.errors import InputError
from replay.urls import origin_of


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
            warning = (
                f"a write to {origin_of(url)} was refused: it is not on this machine; pass --allow-remote"
            )
            warnings.extend({warning}.difference(warnings))
            return REFUSED
        return None

    return rule_on
