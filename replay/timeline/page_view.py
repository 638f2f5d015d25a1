"""The page at an item of a trial, as its text or as the elements that a selector finds."""

from replay.cassette.records import Action, Json
from replay.errors import InputError
from replay.timeline.item import Item
from replay.trial.calls import Call
from replay.trial.dom import Element, Page
from replay.trial.requests import Request
from replay.trial.steps import moment_before
from replay.trial.trial import Trial
from replay.verdicts import describe_gap


def page_details(trial: Trial, item: Item | None, selector: str | None, *, before: bool) -> dict[str, Json]:
    """Without an `item`, of the final page."""
    page = _page_at(trial, item, before=before)
    if not (page and page.id):
        raise InputError(f"no page was recorded {f'at {item.id}' if item else 'by the end'}")
    if selector is None:
        seen: dict[str, Json] = {"text": page.text()}
    else:
        found = page.select(selector, pierce=True)
        seen = {"count": len(found), "matches": list(map(_element, found))}
    doubts = [describe_gap(gap) for gap in (*page.gaps, *page.frame_gaps, *page.closed_root_gaps)]
    return {"id": page.id, "url": page.url, "doubts": doubts, **seen}


def _page_at(trial: Trial, item: Item | None, *, before: bool) -> Page | None:
    if isinstance(item, Call | Action):
        return trial.page(moment_before(item)) if before else trial.page_after(item)
    if before:
        raise InputError("--before needs the id of a step, such as action:3 or call:2")
    return trial.page(item.sent.at if isinstance(item, Request) else item.at if item else None)


def _element(element: Element) -> dict[str, Json]:
    return {
        "tag": element.name,
        "attributes": element.attributes,
        "text": element.text,
        "value": element.value,
        "checked": element.checked,
        "hidden": not element.visible,
    }
