"""The rows for what the page did: requests, other effects and console messages."""

from collections.abc import Iterator

from replay.cassette.records import ConsoleMessage, Json
from replay.text.urls import origin_of, path_and_query
from replay.timeline.details import logged_objects
from replay.trial.cause import Cause
from replay.trial.effects import Effect
from replay.trial.requests import Request
from replay.trial.trial import Trial
from replay.viewer.rows import Row, Section, Tone, brief, cut, took, value_section

_FILES = frozenset({"Script", "Stylesheet", "Image", "Font", "Media", "Manifest", "Preflight"})
_CONSOLE_TONES: dict[str, Tone] = {"error": "bad", "exception": "bad", "warning": "warn", "warn": "warn"}


def activity_rows(trial: Trial) -> Iterator[Row]:
    first = {effect.id: effect for effect in reversed(trial.effects)}
    for request in trial.requests:
        yield _attributed(_request(request, request.id in first), first.get(request.id))
    yield from (_attributed(_effect(effect), effect) for effect in trial.effects if not effect.request)
    objects = logged_objects(trial)
    for logged in trial.console:
        yield _caused(_console(logged, objects.get(logged.number, [])), trial.cause_of(logged))


def _attributed(row: Row, effect: Effect | None) -> Row:
    if effect and effect.mutating and effect.kind != "navigation":
        row.facts.append("writes")
        if effect.cause.by == "unexplained":
            row.note = f"{row.note} (unexplained)".lstrip()
    return _caused(row, effect.cause) if effect else row


def _caused(row: Row, cause: Cause) -> Row:
    if not cause.steps:
        row.facts.append(f"cause: {cause.in_words}")
        return row
    row.parent = cause.step
    title = f"{'Caused' if cause.sure else 'Perhaps caused'} by (from its {cause.rule})"
    row.sections.insert(0, Section(title, links=list(cause.steps)))
    if not cause.sure:
        row.note = f"{row.note} (cause uncertain)".lstrip()
    return row


def _failed(request: Request) -> bool:
    return bool(request.network_error or request.blocked or (request.status or 0) >= 400)


def is_a_loaded_file(request: Request) -> bool:
    return request.sent.type in _FILES and not _failed(request)


def _request(request: Request, is_effect: bool) -> Row:
    sent = request.sent
    outcome = "blocked" if request.blocked else str(request.network_error or request.status or "unfinished")
    sections = [Section("URL", cut(request.url))]
    if request.body:
        sections.append(Section("Request body", bodies=[request.body]))
    if request.messages:
        for title, outgoing in (("Messages sent", True), ("Messages received", False)):
            bodies = [message.body for message in request.messages if message.sent == outgoing]
            sections.append(Section(title, bodies=bodies))
    elif request.status:
        sections.append(Section("Response body", bodies=[request.response_body]))
    sections.append(Section("Request headers", pairs=request.headers, folded=True))
    sections.append(Section("Response headers", pairs=request.response_headers, folded=True))
    routine = not is_effect or is_a_loaded_file(request)
    own = origin_of(request.url) == sent.origin
    return Row(
        request.id, sent.at, "files" if routine else "network", request.method,
        brief(path_and_query(request.url) if own else request.url), outcome,
        tone="bad" if _failed(request) and is_effect else "",
        tab=sent.tab,
        facts=[outcome, sent.type, request.mime, *took(sent.at, request.ended)],
        sections=sections,
    )  # fmt: skip


def _effect(effect: Effect) -> Row:
    sections = [Section("Target", cut(effect.target))]
    if effect.message:
        sections.insert(0, Section("Message", bodies=[effect.message.body]))
    elif effect.value is not None:
        sections.append(value_section("Value", effect.value))
    counts = ", ".join(f"{name}: {count}" for name, count in effect.counts.items() if count)
    title = effect.target if effect.kind == "dom" else f"{effect.operation} {effect.target}"
    return Row(
        effect.id, effect.at, "dom" if effect.kind == "dom" else "effects", effect.kind, brief(title),
        "blocked" if effect.blocked else counts,
        tab=effect.tab, facts=[effect.operation, counts], sections=sections,
    )  # fmt: skip


def _console(logged: ConsoleMessage, objects: list[Json]) -> Row:
    sections = [Section("Text", cut(logged.text)), *(value_section("Object", each) for each in objects)]
    if logged.url:
        sections.append(Section("Source", logged.url + ("" if logged.line is None else f":{logged.line}")))
    tone = _CONSOLE_TONES.get(logged.level, "")
    return Row(
        logged.id, logged.at, "console", logged.level, brief(logged.text), "", tone,
        tab=logged.tab, sections=sections,
    )  # fmt: skip
