"""The timeline as lines of text, with each call's effects below it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

import click

from replay.cassette.records import Action, Answer, Json, StateNoted, ToolAdded, ToolRemoved
from replay.terminal_text import one_line, wants_colour
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.trial import NO_CLIENT, Trial

_WIDTH = 200
_INDENT = " " * 22
_ASSETS = frozenset({"script", "stylesheet", "image", "font", "media", "manifest"})

Entry = tuple[float, list[str]]


def _styled(text: str, colour: str | None) -> str:
    safe = one_line(text, _WIDTH)
    return click.style(safe, fg=colour) if colour and wants_colour() else safe


def _entry(at: float, label: str, text: str, colour: str | None = None) -> Entry:
    return at, [f"{at:7.2f}s  {_styled(f'{label:<11}', 'bright_black')} {_styled(text, colour)}"]


def _compact(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def timeline_lines(trial: Trial) -> Iterator[str]:
    started = trial.cassette.started
    labels = [
        f"case {started.case}" if started.case else "",
        *(f"{key}={value}" for key, value in started.tags.items()),
    ]
    yield _styled(
        "  ".join(filter(None, [str(trial.cassette.path), *labels, started.time, started.browser])), None
    )
    for _, lines in sorted(_entries(trial), key=lambda entry: entry[0]):
        yield from lines
    if not trial.connected:
        yield _styled(f"Note: {NO_CLIENT}.", "yellow")
    counts = f"{len(trial.calls)} calls, {len(trial.requests)} requests, {len(trial.conversation)} messages"
    if ended := trial.ended:
        code = f", exit code {ended.exit_code}" if ended.exit_code else ""
        how = f"Ended: {trial.ending}{code}{f' ({ended.detail})' if ended.detail else ''}"
        yield _styled(f"{how}. {counts} in {trial.duration:.2f} s.", None)
    else:
        yield _styled(f"Incomplete: the recording was cut off. {counts} survived.", "yellow")


def _entries(trial: Trial) -> Iterator[Entry]:
    for message in trial.conversation:
        asked = "".join(f" → {call.get('name')}" for call in message.tool_calls)
        yield _entry(message.at, message.id, f"{message.role}: {message.text}{asked}", "cyan")
    for answer in trial.records(Answer):
        yield _entry(answer.at, "answer", answer.text, "cyan")
    for noted in trial.records(StateNoted):
        yield _entry(noted.at, "state", f"{noted.name}: {_compact(noted.value)}")
    for page in trial.navigations:
        yield _entry(page.at, "page", page.url)
    yield from _tool_changes("+", trial.records(ToolAdded))
    yield from _tool_changes("-", trial.records(ToolRemoved))
    yield from (_call(call, trial.effects_of(call)) for call in trial.calls)
    yield from map(_action, trial.actions)
    for effect in trial.effects:
        if not effect.calls and effect.kind != "dom" and not _is_routine(effect):
            yield _entry(effect.at, effect.id, _describe(effect), "yellow" if effect.mutating else None)
    for logged in trial.console:
        colour = "red" if logged.level in ("error", "exception") else None
        yield _entry(logged.at, logged.id, f"{logged.level}: {logged.text}", colour)
    for gap in trial.gaps():
        yield _entry(gap.at, "gap", gap.reason, "yellow")


def _is_routine(effect: Effect) -> bool:
    """A page's own files, as long as they load."""
    request = effect.request
    return bool(
        request and effect.kind == "network" and effect.source in _ASSETS and (request.status or 999) < 400
    )


def _tool_changes(sign: str, tools: Iterable[ToolAdded | ToolRemoved]) -> Iterator[Entry]:
    bursts: list[list[ToolAdded | ToolRemoved]] = []
    for tool in tools:
        if not bursts or tool.at - bursts[-1][0].at > 0.02:
            bursts.append([])
        bursts[-1].append(tool)
    for burst in bursts:
        yield _entry(burst[0].at, "tools", " ".join(sign + tool.name for tool in burst))


def _action(action: Action) -> Entry:
    text = f"{action.kind} {action.target} {_compact(action.text) if action.text else ''}".rstrip()
    return _entry(action.at, action.id, f"{text} failed: {action.error}" if action.error else text, "magenta")


def _call(call: Call, effects: list[Effect]) -> Entry:
    marks = " [set-up]" * call.setup + (f" [from call:{call.parent}]" if call.parent else "")
    at, lines = _entry(call.started, call.id, f"{call.name}{marks} {_compact(call.input)}", "green")
    described = Counter(
        (_describe(effect, with_id=True), effect.mutating) for effect in effects if effect.kind != "dom"
    )
    for (text, mutating), count in described.items():
        lines.append(_INDENT + _styled(text + f" ×{count}" * (count > 1), "yellow" if mutating else None))
    if changed := dict.fromkeys(effect.target for effect in effects if effect.kind == "dom"):
        lines.append(_INDENT + _styled(f"changed {', '.join(changed)}", None))
    took = "" if call.ended is None else f" in {(call.ended - call.started) * 1000:.0f} ms"
    result = _compact(call.output) if call.status == "completed" else call.error or ""
    lines.append(_INDENT + _styled(f"→ {call.status}{took} {result}".rstrip(), "red" if call.error else None))
    return at, lines


def _describe(effect: Effect, *, with_id: bool = False) -> str:
    request = effect.request
    outcome = request.status or request.error or "unfinished" if request else ""
    parts = [
        effect.id if with_id and request else "",
        effect.operation,
        effect.target,
        "blocked" if effect.blocked else str(outcome),
        "" if effect.certain else "(cause uncertain)",
    ]
    return " ".join(filter(None, parts))
