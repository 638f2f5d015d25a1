"""The `dom` check. The selector engine is imported on first use, since most commands start sooner without it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self
from unicodedata import normalize

from pydantic import BeforeValidator, Field, model_validator

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.check import Check
from replay.checks.counts import settled_by
from replay.checks.evidence import Evidence
from replay.checks.explaining import explain
from replay.checks.finding import Finding
from replay.checks.matcher import (
    ExpectedCount,
    ExpectedNumber,
    ExpectedText,
    ExpectedTextOrNull,
    matches,
    shown,
)
from replay.checks.strict_model import Mistake, Model, Text
from replay.checks.truth import Truth, all_hold
from replay.text.urls import origin_of, path_and_query
from replay.trial.steps import Step
from replay.verdicts import CheckError

if TYPE_CHECKING:
    from replay.trial.dom import Element, Page

ELEMENT_OBSERVATIONS = ("exists", "count", "visible", "text", "number", "attribute", "value", "checked")
# What JavaScript's `trim` removes.
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_IN_DOUBT = "the page's state is in doubt:"
_FIELDS = ("input", "textarea", "select")

Texts = Annotated[
    list[Text],
    BeforeValidator(
        lambda texts: [texts] if isinstance(texts, str) else texts, json_schema_input_type=str | list[str]
    ),
]


class Attribute(Model):
    nullable = ("value",)

    name: Text
    value: ExpectedTextOrNull


class PageState(Model):
    # Where and when to look.
    selector: Text | None = None
    pierce: bool = False
    page: ExpectedText = None
    after: Text | None = None
    # What must hold there.
    url: ExpectedText = None
    shows: Texts = Field(default_factory=list)  # each is in the text that a person sees, in any frame
    exists: bool | None = None
    count: ExpectedCount = None
    visible: bool | None = None
    text: ExpectedText = None
    number: ExpectedNumber = None
    decimal: Literal[".", ","] | None = None
    attribute: Attribute | None = None
    value: ExpectedText = None
    checked: bool | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        observed = [name for name in ELEMENT_OBSERVATIONS if self.given(name)]
        if observed and not self.selector:
            raise Mistake("needs a `selector`", observed[0])
        if not observed and (self.selector or not (self.given("url") or self.shows)):
            raise Mistake(f"checks nothing; add one of: {', '.join(ELEMENT_OBSERVATIONS)}")
        return self


class Dom(Check):
    """The page is in this state, at the end or after a step."""

    kind = "dom"
    dom: PageState

    @property
    def expected_by_name(self) -> Json:
        names = re.findall(r"[\w-]+", (self.dom.selector or "").split()[-1]) if self.dom.selector else []
        return {name: [self.dom.value, self.dom.text] for name in names}

    def grade(self, evidence: Evidence) -> Finding:
        return _grade_page(self.dom, evidence)


class _Observed(NamedTuple):
    truth: Truth
    message: str
    actual: Json = None
    witnessed: bool = True  # further matches could not change it


def _grade_page(state: PageState, evidence: Evidence) -> Finding:
    from replay.trial.dom import RedactedAttribute, SelectorError

    call = _step_named(state.after, evidence) if state.after else None
    if isinstance(call, Finding):
        return call
    page = _page(state, call, evidence)
    if isinstance(page, Finding):
        return page
    cited = _ids(call, page)
    try:
        # A broken selector is reported even where a gap would hide it.
        elements = page.select(state.selector, state.pierce) if state.selector else []
    except RedactedAttribute as doubt:
        return Finding(None, str(doubt), cited)
    except SelectorError as error:
        raise CheckError(str(error), cited) from None
    if page.gaps or (state.pierce and page.frame_gaps):
        return Finding(None, "it was not recorded whole", cited, in_doubt=_IN_DOUBT)
    try:
        seen = {
            name: _observe(name, state, elements, page) for name in ELEMENT_OBSERVATIONS if state.given(name)
        }
        if state.shows:
            seen["shows"] = _observe_shown(state.shows, page)
        if state.given("url"):
            seen["url"] = _compare("the URL", state.url, _url_part(state.url, page.url))
    except CheckError as error:
        raise CheckError(f"{state.selector or 'the URL'}: {error}", cited) from None
    truth = all_hold(each.truth for each in seen.values())
    message = "; ".join(each.message for each in seen.values() if each.truth is truth)
    if truth and page.failed:
        truth, message = None, f"{message}, but the page failed to load"
    elif truth and not elements and page.error_status:
        truth, message = None, f"{message}, but the page is the server's error {page.error_status}"
    # What was found stands, whatever a closed shadow root holds.
    shown_by = [each.witnessed for each in seen.values() if each.truth is truth]
    return Finding(
        truth,
        f"after {call.id}, {message}" if call else message,
        cited,
        subject=next((_subject(name, state, elements) for name in seen if seen[name].truth is False), ""),
        witnessed=truth is None or (all(shown_by) if truth else any(shown_by)),
        actual={name: each.actual for name, each in seen.items()},
    )


def _subject(observation: str, state: PageState, elements: list[Element]) -> str:
    if observation == "url":
        return "the page's URL differs"
    if observation == "shows":
        return "the page does not show the expected text"
    if not elements:
        return f"nothing matches {state.selector}"
    if observation in ("exists", "visible", "checked"):
        return f"{state.selector}: {observation} is not {str(getattr(state, observation)).lower()}"
    return f"the {observation} of {state.selector} differs"


def _ids(*sources: Step | Page | None) -> list[str]:
    return [source.id for source in sources if source and source.id]


def _step_named(name: str, evidence: Evidence) -> Step | Finding:
    """The step with this id, or the last call to this tool."""
    by_id = re.fullmatch(r"(?:call|action):\d+", name)
    call = evidence.step(name) if by_id else evidence.last_call_to(name)
    if evidence.gaps_in_what_was_read():
        return Finding(
            None, "", _ids(call), in_doubt=f"{name if by_id else f'a call to {name}'} may be missing:"
        )
    if call:
        return call
    cited = [call.id for call in evidence.agent_calls]
    if doubt := evidence.misspelling([name]):
        return Finding(None, doubt, cited)
    message = f"{name} was never {'made' if by_id else 'called'}"
    return Finding(False, message, cited, subject=message)


def _page(state: PageState, call: Step | None, evidence: Evidence) -> Page | Finding:
    def fits(url: str) -> Truth:
        return matches(state.page, _url_part(state.page, url)) if state.given("page") else True

    named = (lambda url: fits(url) is not False) if state.given("page") else None
    if page := evidence.page(call, named):
        if page.rival_url and not (named or call):
            message = f"the agent worked in a tab at {shown(page.rival_url)} and closed it, leaving one at"
            return Finding(
                None, f"{message} {shown(page.url)}; name the one to check with `page`", _ids(page)
            )
        if fits(page.url):
            return page
        return Finding(None, explain("a tab's URL", state.page, page.url), _ids(call, page))
    gaps = evidence.gaps_in_what_was_read()
    if not (other := evidence.page(call)):
        return Finding(None, "no page was recorded")
    if gaps:
        return Finding(None, "", in_doubt=f"no tab at {shown(state.page)} was seen, but")
    message = f"no tab is at {shown(state.page)}"
    return Finding(
        False,
        message,
        _ids(call, other),
        subject="no tab is at the expected page",
        witnessed=True,
        actual={"url": other.url},
    )


def _url_part(expected: Json, url: str) -> str:
    """An expected `/path` is compared with the path, and with the query and fragment if it has them."""
    if not (isinstance(expected, str) and expected.startswith("/") and origin_of(url)):
        return url
    part = path_and_query(url)
    if "#" in expected:
        return part + "".join(url.partition("#")[1:])
    return part if "?" in expected else part.partition("?")[0]


def _observe(name: str, state: PageState, elements: list[Element], page: Page) -> _Observed:
    selector, expected = state.selector, getattr(state, name)
    if name == "count":
        counted = _compare(f"the count of {selector}", expected, len(elements))
        return counted._replace(witnessed=settled_by(expected, len(elements)))
    if not elements:
        holds = name in ("exists", "visible") and not expected
        return _Observed(
            holds, f"nothing matches {selector}", False if name in ("exists", "visible") else None, False
        )
    if name == "exists":
        return _Observed(expected, f"{selector} exists{'' if expected else ', but should not'}", True)
    if name == "visible":
        visible = any(element.visible for element in elements)
        return _Observed(
            visible == expected, f"{selector} is {'visible' if visible else 'hidden'}", visible, visible
        )
    first = elements[0]
    if name == "text":
        return _compare(f"the text of {selector}", expected, first.text.strip(_SPACE))
    if name == "attribute":
        return _compare(
            f"attribute {expected.name} of {selector}", expected.value, first.attribute(expected.name)
        )
    if name == "number":
        return _observe_number(state, first, page)
    if name == "value":
        if first.value is None:
            raise CheckError(f"a <{first.name}> has no value; check its text")
        return _compare(f"the value of {selector}", expected, first.value)
    if first.name not in ("input", "option"):
        raise CheckError(f"a <{first.name}> cannot be checked; select an input or an option")
    return _Observed(
        first.checked == expected, f"{selector} is {'' if first.checked else 'not '}checked", first.checked
    )


def _observe_shown(wanted: list[str], page: Page) -> _Observed:
    text = _as_read(page.text())
    if missing := [each for each in wanted if _as_read(each) not in text]:
        # A secret is seldom the text that is looked for, but it may be.
        hidden = any(matches({"$contains": _as_read(each)}, text) is None for each in missing)
        note = "; part of it is redacted" if hidden else ""
        return _Observed(
            None if hidden else False, f"the page does not show {shown(missing[0])}{note}", None, False
        )
    return _Observed(True, f"the page shows {', '.join(map(shown, wanted))}", wanted)


def _as_read(text: str) -> str:
    return " ".join(normalize("NFC", text).split())


def _observe_number(state: PageState, element: Element, page: Page) -> _Observed:
    text = (element.value or "") if element.name in _FIELDS else element.text.strip(_SPACE)
    if is_redacted(text):
        return _Observed(None, f"the number in {state.selector} may be redacted: {shown(text)}", text)
    raised = (each.text for each in element.elements() if each.name == "sup")
    if any(digits.isdecimal() and re.search(rf"\d{digits}", text) for digits in raised):
        raise CheckError(f"the last digits of {shown(text)} are raised, and may be cents; check it as text")
    languages = (html.attribute("lang") or "" for html in page.document().root.child_elements)
    english = any(language.lower().partition("-")[0] == "en" for language in languages)
    from replay.checks.number_text import read_number

    number = read_number(text, state.decimal, english=english)
    if number is None:
        return _Observed(False, f"{state.selector} holds no number: {shown(text)}", text)
    return _compare(f"the number in {state.selector}", state.number, number)


def _compare(subject: str, expected: Json, actual: Json) -> _Observed:
    truth = matches(expected, actual)
    return _Observed(
        truth, f"{subject} is {shown(actual)}" if truth else explain(subject, expected, actual), actual
    )
