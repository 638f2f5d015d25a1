"""The rows of the timeline: the conversation, the agent's steps, and the recording's own events."""

import bisect
import json
import math
import sys
from collections.abc import Callable, Iterator
from functools import cache

from replay.cassette.records import (
    Action,
    Answer,
    GaveUp,
    Message,
    ModelReplied,
    ModelRequested,
    Navigated,
    StateNoted,
    TargetClosed,
    ToolAdded,
)
from replay.timeline.details import why_it_gave_up
from replay.trial.calls import Call
from replay.trial.steps import Step, moment_after, moment_before, time_of
from replay.trial.tabs import tabs_at
from replay.trial.trial import Trial
from replay.trial.wording import detail_of, verb_of
from replay.verdicts import describe_gap
from replay.viewer.activity import activity_rows, is_a_loaded_file
from replay.viewer.rows import Row, Section, Tone, brief, cut, pretty, took, value_section

_OF_THE_PAGE = ("network", "files", "effects", "console")
_MOST_UNFOLDED = 5


def timeline(trial: Trial) -> list[Row]:
    """In order of time, except that what a step caused comes right below it."""
    below: dict[str | None, list[Row]] = {}
    page_at, starts = _page_finder(trial), list(map(time_of, trial.steps))
    for row in sorted(_rows(trial), key=lambda row: row.at):
        row.tab = row.tab or page_at(row.at)
        if row.group in _OF_THE_PAGE and not row.parent and (begun := bisect.bisect(starts, row.at)):
            row.during = trial.steps[begun - 1].id
            row.sections.insert(0, Section("The last step before it", links=[row.during]))
        below.setdefault(row.parent, []).append(row)
    ordered = []
    pending = below.pop(None, [])[::-1]
    while pending:
        ordered.append(row := pending.pop())
        pending += below.pop(row.id, [])[::-1]
    # Damage can take a call and leave its effects.
    return ordered + [row for orphans in below.values() for row in orphans]


def _page_finder(trial: Trial) -> Callable[[float], str]:
    """The tab that checks take for the page at a moment, for the rows that have none of their own."""
    changes = [record.at for record in trial.tab_records]
    if closed := trial.records(TargetClosed):
        changes += [*(record.at for record in closed), *map(time_of, trial.steps)]
    changes.sort()

    @cache
    def after(count: int) -> str:
        tabs = tabs_at(trial.tab_records, changes[count - 1], trial.cassette) if count else []
        return tabs[0].id if tabs else ""

    return lambda moment: after(bisect.bisect(changes, moment))


def _rows(trial: Trial) -> Iterator[Row]:
    tools = {id(tool): index for index, tool in enumerate(trial.records(ToolAdded))}
    replies = {reply.model_call: reply for reply in trial.records(ModelReplied)}
    yield from map(_message, trial.conversation)
    yield from (
        _model_call(trial, asked, replies.get(asked.number)) for asked in trial.records(ModelRequested)
    )
    yield from (_call(call, trial, tools.get(id(call.tool))) for call in trial.calls)
    yield from (_action(action, trial) for action in trial.actions)
    yield from (_wait(*each) for each in enumerate(trial.records(GaveUp), 1))
    yield from activity_rows(trial)
    yield from _notes(trial)
    yield from _recording(trial)


def _message(message: Message) -> Row:
    sections = [Section("Text", cut(message.text), prose=True)] if message.text else []
    if message.tool_calls:
        sections.append(Section("Asks for", pretty(message.tool_calls)))
    if message.model_call:
        sections.append(Section("Reply to", links=[f"model:{message.model_call}"]))
    asked = " ".join(f"→ {call.get('name')}" for call in message.tool_calls)
    return Row(
        message.id, message.at, "messages", message.role, brief(message.text), asked, sections=sections
    )


def _model_call(trial: Trial, asked: ModelRequested, reply: ModelReplied | None) -> Row:
    row = Row(asked.id, asked.at, "model", "model", asked.model or asked.api, "no reply", "warn")
    row.facts = [f"{asked.api} API", *["streamed"] * asked.streamed]
    row.sections = [
        Section("Messages sent", bodies=list(asked.messages), folded=True),
        *_stored_apart(trial, asked),
        Section("Rest of the request", bodies=[asked.body], folded=True),
    ]
    if reply:
        counted = reply.input_tokens is not None and reply.output_tokens is not None
        tokens = f"{reply.input_tokens:,} → {reply.output_tokens:,} tokens" if counted else ""
        failed = reply.error or reply.status != 200
        row.note, row.tone = (
            (brief(reply.error or f"status {reply.status}"), "bad") if failed else (tokens, "")
        )
        row.facts += [row.note, *took(asked.at, reply.at)]
        row.sections.insert(0, Section("Reply as sent", bodies=[reply.body], folded=True))
    return row


def _stored_apart(trial: Trial, asked: ModelRequested) -> Iterator[Section]:
    """What each request repeats, such as its tools, is stored once and only referred to."""
    try:
        settings = json.loads(trial.body(asked.body) or b"")
    except ValueError:
        return
    for name, value in settings.items() if isinstance(settings, dict) else ():
        if isinstance(value, dict) and isinstance(number := value.get("$blob"), int):
            yield Section(f"{name.capitalize()} sent", bodies=[number], folded=True)


def _span(step: Step, trial: Trial) -> tuple[float, float]:
    return moment_before(step), min(
        moment_after(step, trial.steps), sys.float_info.max
    )  # JSON has no infinity


def _effects(step: Step, trial: Trial) -> list[Section]:
    """A click that loads a page has hundreds, among which its one write must not be lost."""
    parts: dict[str, dict[str, None]] = {"Effects": {}, "Changes to the page": {}, "Files loaded": {}}
    for effect in trial.effects_of(step):
        is_file = effect.request and is_a_loaded_file(effect.request) and effect.writes is False
        title = "Changes to the page" if effect.kind == "dom" else "Files loaded" if is_file else "Effects"
        parts[title][effect.id] = None
    return [
        Section(title, links=list(ids), folded=title != "Effects" and len(ids) > _MOST_UNFOLDED)
        for title, ids in parts.items()
        if ids
    ]


def _call(call: Call, trial: Trial, tool: int | None) -> Row:
    sections = [value_section("Input", call.input)]
    if call.error:
        sections.append(Section("Error", cut(call.error)))
    if call.status == "completed":
        sections.append(value_section("Output", call.output))
    sections += [value_section("Output from the next page", output) for output in call.later_outputs]
    sections += _effects(call, trial)
    return Row(
        call.id, call.started, "calls", "set-up" if call.setup else "call", call.name, brief(call.input),
        tone="" if call.status == "completed" else "bad" if call.status == "error" else "warn",
        parent=f"call:{call.parent}" if call.parent else None,
        tab=call.tab,
        span=_span(call, trial),
        tool=tool,
        facts=[call.status, *took(call.started, call.ended)],
        sections=sections,
    )  # fmt: skip


def _action(action: Action, trial: Trial) -> Row:
    told = {"Target": action.target, "Text": action.text, "Script": action.script, "Error": action.error}
    sections = [Section(title, cut(text)) for title, text in told.items() if text]
    if action.field:
        sections.append(Section("Field", pairs=list(action.field.items())))
    sections += _effects(action, trial)
    return Row(
        action.id, action.at, "retries" if action.kind == "command" else "actions",
        verb_of(action), brief(action.target),
        brief(action.text if action.kind in ("click", "type", "press", "select") else detail_of(action)),
        tone="bad" if action.error and action.kind != "command" else "",  # a client tries a look again
        reached=[each for each in (action.reached, action.dropped) if each and each.node],
        tab=action.tab,
        span=None if action.kind == "command" else _span(action, trial),
        sections=sections,
    )  # fmt: skip


def _wait(number: int, wait: GaveUp) -> Row:
    told = f"The client kept trying, but never acted on it: {why_it_gave_up(wait)}."
    return Row(
        f"wait:{number}", wait.at, "actions", "gave up", brief(wait.target),
        f"{wait.obstacle} for {wait.until - wait.at:.1f} s",
        tone="bad", tab=wait.tab, span=(wait.until, wait.until),
        sections=[Section("Selector", cut(wait.target)), Section("What happened", told, prose=True)],
    )  # fmt: skip


def _notes(trial: Trial) -> Iterator[Row]:
    for number, answer in enumerate(trial.records(Answer), 1):
        text = [Section("Text", cut(answer.text), prose=True)]
        yield Row(f"answer:{number}", answer.at, "messages", "answer", brief(answer.text), sections=text)
    for number, noted in enumerate(trial.records(StateNoted), 1):
        value = [value_section("Value", noted.value)]
        yield Row(
            f"state:{number}", noted.at, "pages", "state", noted.name, brief(noted.value), sections=value
        )
    for number, page in enumerate(trial.navigations, 1):
        yield Row(
            f"page:{number}", page.at, "pages", "page", brief(page.url), "did not load" * page.failed,
            tone="bad" if page.failed else "", tab=page.tab, sections=[Section("URL", cut(page.url))],
            span=(settled := _settled(page, trial), settled),
        )  # fmt: skip


def _settled(page: Navigated, trial: Trial) -> float:
    """The last moment before the agent, or another navigation, moved on from it."""
    steps, pages = trial.steps, trial.navigations
    step = bisect.bisect(steps, page.at, key=time_of)
    later = (
        each.at
        for each in pages[bisect.bisect(pages, page.at, key=lambda each: each.at) :]
        if each.tab == page.tab
    )
    left = math.nextafter(next(later, math.inf), 0)
    return min(left, moment_before(steps[step])) if step < len(steps) else left


def _recording(trial: Trial) -> Iterator[Row]:
    for number, gap in enumerate(trial.gaps(), 1):
        text = f"Evidence on {', '.join(gap.subjects)} may be missing: {describe_gap(gap)}."
        told = [Section("Gap", text, prose=True)]
        tone: Tone = "" if gap.cause == "not_covered" else "warn"
        yield Row(f"gap:{number}", gap.at, "recording", "gap", brief(gap.reason), tone=tone, sections=told)
    ended, started = trial.ended, trial.cassette.started
    about = {
        "exit code": ended and ended.exit_code,
        "detail": ended and ended.detail,
        "command": " ".join(started.command),
        "URL": started.url,
        "browser": started.browser,
        "started": started.time,
        **started.provenance,
    }
    sections = [Section("Answer", cut(trial.answer), prose=True)] if trial.answer else []
    sections.append(Section("Run", pairs=[(name, str(value)) for name, value in about.items() if value]))
    yield Row(
        "end", trial.duration, "recording", "end", trial.ending,
        tone="" if trial.finished else "bad",
        sections=sections,
    )  # fmt: skip
