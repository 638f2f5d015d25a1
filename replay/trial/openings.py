"""The steps with which an agent only loads the start page: the one that we opened, or the case's `url`."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from replay.cassette.records import Action, Navigated
from replay.text.urls import origin_of, path_and_query
from replay.trial.steps import Step, time_of


def count_openings(steps: Sequence[Step], pages: Sequence[Navigated], urls: Iterable[str | None]) -> int:
    """How many of the first `steps` are such. `pages` are those that the tabs showed."""
    if not steps:
        return 0
    opened = [page.url for page in pages if page.at < time_of(steps[0]) and not page.failed]
    starts = {_bare(url) for url in (*urls, *opened) if url}

    def opens(step: Step) -> bool:
        if not (isinstance(step, Action) and step.kind == "navigate"):
            return False
        on_any_site = _bare(path_and_query(step.target)) if origin_of(step.target) else None
        return bool(starts) and (
            step.target == "(reload)" or not starts.isdisjoint({_bare(step.target), on_any_site})
        )

    return len(list(takewhile(opens, steps)))


def _bare(url: str) -> str:
    """`http://shop` is `http://shop/`."""
    head, mark, query = url.partition("?")
    return f"{head.removesuffix('/')}/{mark}{query}"
