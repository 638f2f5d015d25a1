"""Grading a `dom` check. It is imported on first use, with the selector engine."""

import re
from typing import NamedTuple

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.dom import ELEMENT_OBSERVATIONS, PageState
from replay.checks.matcher import explain, matches, shown
from replay.checks.number_text import read_number
from replay.checks.tool_names import misspelling
from replay.checks.truth import Truth, all_hold
from replay.trial.calls import Call
from replay.trial.dom import Element, Page, RedactedAttribute, SelectorError
from replay.trial.trial import Trial
from replay.urls import origin_of, path_and_query
from replay.verdicts import CheckError, CheckResult, Verdict, describe_gap

# What JavaScript's `trim` removes.
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_FIELDS = ("input", "textarea", "select")
_VERDICTS: dict[Truth, Verdict] = {True: "pass", False: "fail", None: "unknown"}


class _Finding(NamedTuple):
    truth: Truth
    message: str
    actual: Json = None


def grade_page(state: PageState, trial: Trial) -> CheckResult:
    call = _call_named(state.after, trial) if state.after else None
    if isinstance(call, CheckResult):
        return call
    page = _page(state, call, trial)
    if isinstance(page, CheckResult):
        return page
    evidence = _ids(call, page)
    try:
        # A broken selector is reported even where a gap would hide it.
        elements = page.select(state.selector, state.pierce) if state.selector else []
    except RedactedAttribute as doubt:
        return CheckResult("unknown", str(doubt), evidence)
    except SelectorError as error:
        return CheckResult("error", str(error), evidence)
    if gaps := page.gaps or (page.frame_gaps if state.pierce else []):
        return CheckResult("unknown", f"the page's state is in doubt: {describe_gap(gaps[0])}", evidence)
    try:
        findings = {
            name: _observe(name, state, elements) for name in ELEMENT_OBSERVATIONS if state.given(name)
        }
        if state.given("url"):
            findings["url"] = _compare("the URL", state.url, _url_part(state.url, page.url))
    except CheckError as error:
        return CheckResult("error", f"{state.selector or 'the URL'}: {error}", evidence)
    truth = all_hold(finding.truth for finding in findings.values())
    message = "; ".join(finding.message for finding in findings.values() if finding.truth is truth)
    if truth and page.failed:
        truth, message = None, f"{message}, but the page failed to load"
    return CheckResult(
        _VERDICTS[truth],
        f"after {call.id}, {message}" if call else message,
        evidence,
        actual={name: finding.actual for name, finding in findings.items()},
    )


def _ids(*sources: Call | Page | None) -> list[str]:
    return [source.id for source in sources if source and source.id]


def _call_named(name: str, trial: Trial) -> Call | CheckResult:
    """The call with this id, or the last call to this tool."""
    by_id = re.fullmatch(r"call:\d+", name)
    calls = [call for call in trial.calls if call.id == name] if by_id else trial.calls_to(name)
    gaps = trial.gaps("calls", start=calls[-1].started if calls else 0)
    if gaps and not (by_id and calls):
        # A call in the gap would be the last one.
        message = f"a call to {name} may be missing: {describe_gap(gaps[0])}"
        return CheckResult("unknown", message, [call.id for call in calls[-1:]])
    if calls:
        return calls[-1]
    evidence = [call.id for call in trial.agent_calls]
    if doubt := misspelling([name], trial):
        return CheckResult("unknown", doubt, evidence)
    return CheckResult("fail", f"{name} was never {'made' if by_id else 'called'}", evidence)


def _page(state: PageState, call: Call | None, trial: Trial) -> Page | CheckResult:
    page = trial.page_after(call) if call else trial.page()
    if page is None:
        return CheckResult("unknown", "no page was recorded", [])
    if not state.given("page"):
        return page

    def fits(url: str) -> Truth:
        return matches(state.page, _url_part(state.page, url))

    named = trial.page(page.moment, lambda url: fits(url) is not False)
    if named and fits(named.url):
        return named
    if named:
        return CheckResult("unknown", explain("a tab's URL", state.page, named.url), _ids(call, named))
    if gaps := trial.gaps("dom", end=page.moment):
        return CheckResult(
            "unknown", f"no tab at {shown(state.page)} was seen, but {describe_gap(gaps[0])}", []
        )
    return CheckResult(
        "fail", f"no tab is at {shown(state.page)}", _ids(call, page), actual={"url": page.url}
    )


def _url_part(expected: Json, url: str) -> str:
    """An expected `/path` is compared with the path, and with the query and fragment if it has them."""
    if not (isinstance(expected, str) and expected.startswith("/") and origin_of(url)):
        return url
    part = path_and_query(url)
    if "#" in expected:
        return part + "".join(url.partition("#")[1:])
    return part if "?" in expected else part.partition("?")[0]


def _observe(name: str, state: PageState, elements: list[Element]) -> _Finding:
    selector, expected = state.selector, getattr(state, name)
    if name == "count":
        return _compare(f"the count of {selector}", expected, len(elements))
    if not elements:
        holds = name in ("exists", "visible") and not expected
        return _Finding(
            holds, f"nothing matches {selector}", False if name in ("exists", "visible") else None
        )
    if name == "exists":
        return _Finding(expected, f"{selector} exists{'' if expected else ', but should not'}", True)
    if name == "visible":
        visible = any(element.visible for element in elements)
        return _Finding(visible == expected, f"{selector} is {'visible' if visible else 'hidden'}", visible)
    first = elements[0]
    if name == "text":
        return _compare(f"the text of {selector}", expected, first.text.strip(_SPACE))
    if name == "attribute":
        return _compare(
            f"attribute {expected.name} of {selector}", expected.value, first.attribute(expected.name)
        )
    if name == "number":
        return _observe_number(state, first)
    if name == "value":
        if first.value is None:
            raise CheckError(f"a <{first.name}> has no value; check its text")
        return _compare(f"the value of {selector}", expected, first.value)
    if first.name not in ("input", "option"):
        raise CheckError(f"a <{first.name}> cannot be checked; select an input or an option")
    return _Finding(
        first.checked == expected, f"{selector} is {'' if first.checked else 'not '}checked", first.checked
    )


def _observe_number(state: PageState, element: Element) -> _Finding:
    text = (element.value or "") if element.name in _FIELDS else element.text.strip(_SPACE)
    if is_redacted(text):
        return _Finding(None, f"the number in {state.selector} may be redacted: {shown(text)}", text)
    raised = (each.text for each in element.elements() if each.name == "sup")
    if any(digits.isdecimal() and re.search(rf"\d{digits}", text) for digits in raised):
        raise CheckError(f"the last digits of {shown(text)} are raised, and may be cents; check it as text")
    number = read_number(text, state.decimal)
    if number is None:
        return _Finding(False, f"{state.selector} holds no number: {shown(text)}", text)
    return _compare(f"the number in {state.selector}", state.number, number)


def _compare(subject: str, expected: Json, actual: Json) -> _Finding:
    truth = matches(expected, actual)
    return _Finding(
        truth, f"{subject} is {shown(actual)}" if truth else explain(subject, expected, actual), actual
    )
