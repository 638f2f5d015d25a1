"""The timeline as lines of text, with each step's effects below it."""

from collections import Counter
from collections.abc import Iterable, Iterator

import click

from replay.cassette.records import Action, Answer, ConsoleMessage, GaveUp, StateNoted, ToolAdded, ToolRemoved
from replay.text.terminal import one_line, wants_colour
from replay.text.words import plural
from replay.timeline.details import why_it_gave_up
from replay.timeline.housekeeping import housekeeping
from replay.timeline.turns import turn_lines
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.steps import Step
from replay.trial.trial import NO_CLIENT, Trial
from replay.trial.wording import compact, describe_action

_WIDTH = 200
_INDENT = " " * 22
_ERRORS = ("error", "exception")

Entry = tuple[float, list[str]]


def _styled(text: str, colour: str | None) -> str:
    safe = one_line(text, _WIDTH)
    return click.style(safe, fg=colour) if colour and wants_colour() else safe


def _entry(at: float, label: str, text: str, colour: str | None = None) -> Entry:
    return at, [f"{at:7.2f}s  {_styled(f'{label:<11}', 'bright_black')} {_styled(text, colour)}"]


def timeline_lines(trial: Trial, *, unfolded: bool = False) -> Iterator[str]:
    started = trial.cassette.started
    labels = [
        f"case {started.case}" if started.case else "",
        *(f"{key}={value}" for key, value in started.tags.items()),
    ]
    yield _styled(
        "  ".join(filter(None, [str(trial.cassette.path), *labels, started.time, started.browser])), None
    )
    for _, lines in sorted(_entries(trial, unfolded), key=lambda entry: entry[0]):
        yield from lines
    if not trial.connected:
        yield _styled(f"Note: {NO_CLIENT}.", "yellow")
    actions = sum(action.kind != "command" for action in trial.actions)
    counts = (
        f"{plural(actions, 'action')}, " * bool(actions)
        + f"{len(trial.calls)} calls, {len(trial.requests)} requests, {len(trial.conversation)} messages"
    )
    if ended := trial.ended:
        code = f", exit code {ended.exit_code}" if ended.exit_code else ""
        how = f"Ended: {trial.ending}{code}{f' ({ended.detail})' if ended.detail else ''}"
        yield _styled(f"{how}. {counts} in {trial.duration:.2f} s.", None)
    else:
        yield _styled(f"Incomplete: the recording was cut off. {counts} survived.", "yellow")


def _entries(trial: Trial, unfolded: bool) -> Iterator[Entry]:
    for message, (first, *more) in turn_lines(trial.conversation, unfolded=unfolded):
        at, lines = _entry(message.at, message.id, first, "cyan")
        yield at, [*lines, *(_INDENT + _styled(line, "cyan") for line in more)]
    if not trial.records(Answer):
        # Said apart only where the last line of the conversation would mislead.
        if trial.answer_doubt:
            yield _entry(trial.duration, "answer", f"unknown: {trial.answer_doubt}", "yellow")
        elif trial.answer and trial.answer != trial.conversation[-1].text:
            yield _entry(trial.duration, "answer", trial.answer, "cyan")
    for answer in trial.records(Answer):
        yield _entry(answer.at, "answer", answer.text, "cyan")
    for noted in trial.records(StateNoted):
        yield _entry(noted.at, "state", f"{noted.name}: {compact(noted.value)}")
    for wait in trial.records(GaveUp):
        yield _entry(wait.at, "gave up", f"{wait.target}: {why_it_gave_up(wait)}", "red")
    for page in trial.navigations:
        yield _entry(page.at, "page", page.url)
    yield from _tool_changes("+", trial.records(ToolAdded))
    yield from _tool_changes("-", trial.records(ToolRemoved))
    folded = set() if unfolded else housekeeping(trial)
    logs: dict[str | None, list[ConsoleMessage]] = {}
    for logged in trial.console:
        cause = trial.cause_of(logged).step
        if unfolded or logged.level in _ERRORS or not (cause or "").startswith("action:"):
            logs.setdefault(cause, []).append(logged)
    steps: list[Step] = [*trial.calls, *trial.actions]
    for step in steps:
        if isinstance(step, Action) and step.kind == "command" and not unfolded and _is_a_retry(step):
            continue
        at, lines = _call(step) if isinstance(step, Call) else _action(step, trial)
        own = [
            effect
            for effect in trial.effects_of(step)
            if isinstance(step, Call) or effect.cause.step == step.id
        ]
        lines += _beneath(step, own, folded, logs.get(step.id, []))
        yield at, [*lines, _result(step)] if isinstance(step, Call) else lines
    for effect in trial.effects:
        if not effect.cause.steps and effect.kind != "dom" and effect not in folded:
            text = f"{_describe(effect)} [{effect.cause.in_words}]"
            yield _entry(effect.at, effect.id, text, "yellow" if effect.writes else None)
    for logged in logs.get(None, ()):
        yield _entry(
            logged.at, logged.id, f"{logged.level}: {logged.text}", "red" * (logged.level in _ERRORS)
        )
    if rest := [effect for effect in folded if not effect.cause.steps and effect.writes is not False]:
        counts = Counter(effect.cause.in_words for effect in rest)
        told = ", ".join(f"{plural(count, 'write')} ({whose})" for whose, count in sorted(counts.items()))
        yield _entry(trial.duration, "folded", f"{told}; --all shows everything", "bright_black")
    for gap in trial.gaps():
        yield _entry(gap.at, "gap", gap.reason, "yellow")


def _is_a_retry(command: Action) -> bool:
    """A client that looks while a page is being replaced is refused, and looks again."""
    return command.target.startswith(("Runtime.callFunctionOn", "DOM."))


def _tool_changes(sign: str, tools: Iterable[ToolAdded | ToolRemoved]) -> Iterator[Entry]:
    bursts: list[list[ToolAdded | ToolRemoved]] = []
    for tool in tools:
        if not bursts or tool.at - bursts[-1][0].at > 0.02:
            bursts.append([])
        bursts[-1].append(tool)
    for burst in bursts:
        yield _entry(burst[0].at, "tools", " ".join(sign + tool.name for tool in burst))


def _action(action: Action, trial: Trial) -> Entry:
    text = describe_action(action) + " [set-up]" * trial.is_setup(action)
    return _entry(action.at, action.id, f"{text} failed: {action.error}" if action.error else text, "magenta")


def _call(call: Call) -> Entry:
    marks = " [set-up]" * call.setup + (f" [from call:{call.parent}]" if call.parent else "")
    return _entry(call.started, call.id, f"{call.name}{marks} {compact(call.input)}", "green")


def _result(call: Call) -> str:
    took = "" if call.ended is None else f" in {(call.ended - call.started) * 1000:.0f} ms"
    result = compact(call.output) if call.status == "completed" else call.error or ""
    return _INDENT + _styled(f"→ {call.status}{took} {result}".rstrip(), "red" if call.error else None)


def _beneath(
    step: Step, effects: list[Effect], folded: set[Effect], logs: list[ConsoleMessage]
) -> Iterator[str]:
    shown = [effect for effect in effects if effect.kind != "dom" and effect not in folded]
    for (text, writes), count in Counter(
        (_describe(each, with_id=True), each.writes) for each in shown
    ).items():
        yield _INDENT + _styled(text + f" ×{count}" * (count > 1), "yellow" if writes else None)
    changed = dict.fromkeys(effect.target for effect in effects if effect.kind == "dom")
    if changed and (isinstance(step, Call) or not folded):
        yield _INDENT + _styled(f"changed {', '.join(changed)}", None)
    if kinds := Counter(effect.kind for effect in effects if effect in folded and effect.writes):
        told = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        yield _INDENT + _styled(f"(housekeeping: {told})", "bright_black")
    for logged in logs:
        yield _INDENT + _styled(
            f"{logged.id} {logged.level}: {logged.text}", "red" * (logged.level in _ERRORS)
        )


def _describe(effect: Effect, *, with_id: bool = False) -> str:
    request = effect.request
    outcome = request.status or request.error or "unfinished" if request else ""
    parts = [
        effect.id if with_id and request else "",
        effect.operation,
        effect.target,
        "blocked" if effect.blocked else str(outcome),
        "(not answered by the site)" if request and request.withheld else "",
        "(cause uncertain)" if effect.calls and not effect.certain else "",
    ]
    return " ".join(filter(None, parts))
