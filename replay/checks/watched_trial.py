"""The trial that a Python check is given: a copy of its own, which notes what the function reads."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from replay.cassette.records import Gap, RequestDetailed, Subject
from replay.checks.evidence import Evidence
from replay.trial.trial import Trial

_MOVES: tuple[Subject, ...] = ("actions", "moves")
_EFFECTS: tuple[Subject, ...] = ("network", "effects", "calls", *_MOVES)
# Whatever is not listed, such as `cassette`, reads every subject.
_SUBJECTS: dict[str, tuple[Subject, ...]] = {
    **dict.fromkeys(["tools", "tools_at"], ("tools",)),
    **dict.fromkeys(["calls", "graded_calls", "agent_calls", "calls_to"], ("calls", "tools")),
    **dict.fromkeys(["actions", "inputs"], _MOVES),
    **dict.fromkeys(["effects", "effects_of"], _EFFECTS),
    **dict.fromkeys(["conversation", "last_words", "tokens"], ("conversation",)),
    **dict.fromkeys(["body", "response_body"], ("bodies",)),
    **dict.fromkeys(["steps", "agent_steps"], ("calls", *_MOVES)),
    "requests": ("network",),
    "navigations": ("network", "dom"),
    "console": ("console",),
    "page": ("dom",),
    "page_after": ("dom", "calls"),
}
# These belong to no subject. Only an early end or damage, which doubt every Python check, can cut them short.
_OF_THE_RUN = frozenset({"state", "duration", "case", "tags", "ended", "ending", "finished", "gaps"})


def watched(evidence: Evidence, read: set[str]) -> Trial:
    """`read` gains the name of each attribute that the function asks for."""
    trial = evidence.reading_notes()
    own = Trial(trial.cassette.afresh(), trial.start_url)

    def page_from(find: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        page = find(*arguments, **named)
        return page and evidence.reading_page(page)

    def body(number: int | None) -> bytes | None:
        # A gap on a request whose body is stored means that part of it is missing, which the bytes do not show.
        senders = {each.request for each in own.records(RequestDetailed) if number and each.body == number}
        evidence.reading("bodies", but_for=lambda gap: gap.in_response or gap.request not in senders)
        return own.body(number)

    class Watched:
        def __getattribute__(self, name: str) -> Any:
            read.add(name)
            if name == "answer":
                evidence.reading_the_answer()
            elif name not in _OF_THE_RUN and name != "__class__":
                evidence.reading(*_SUBJECTS.get(name, ()), but_for=_is_a_lost_body)
            if name in ("page", "page_after"):
                return partial(page_from, getattr(own, name))
            return body if name == "body" else getattr(own, name)

        def __setattr__(self, name: str, value: object) -> None:
            setattr(own, name, value)

    return cast(Trial, Watched())


def _is_a_lost_body(gap: Gap) -> bool:
    """`Trial.body` tells the function of that itself."""
    return gap.request is not None
