"""What a judge is shown. Each item is one line of JSON, so no recorded text can pose as another item."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from replay.cassette.records import Answer, Json, ModelReplied, StateNoted
from replay.judge.writes import writes_of
from replay.trial.trial import Trial
from replay.trial.wording import detail_of, verb_of
from replay.verdicts import describe_gap, gap_subject

MOST_CHARACTERS = 120_000
_VALUE_LIMITS = (20_000, 8_000, 2_000, 500, 120)  # the first at which everything fits is used
_PAGE_LIMIT = 20_000


class _Item(NamedTuple):
    at: float
    fields: dict[str, Json]
    proves: bool = False


@dataclass(frozen=True)
class Evidence:
    text: str
    ids: frozenset[str]
    proof: frozenset[str]  # what we observed of the agent's run, as against what anyone said
    unseen: str | None


def gather(trial: Trial) -> Evidence:
    items = sorted([*_said(trial), *_done(trial)], key=lambda item: item.at)
    closing, unseen = [], None
    if page := trial.page():
        unseen = describe_gap(page.gaps[0]) if page.gaps else None
        if page.id:
            fields = {"id": page.id, "what": "final page", "url": page.url, "text": page.text()}
            closing.append(_line(fields, _PAGE_LIMIT))
    gaps = list(dict.fromkeys(_gaps(trial, {item.fields.get("id") for item in items})))
    ending = {"what": "end", "reason": trial.ended.reason if trial.ended else "the recording was cut off"}
    closing.append(_line(ending | ({"missing evidence": gaps} if gaps else {}), 2_000))

    room = MOST_CHARACTERS - sum(map(len, closing))
    for limit in _VALUE_LIMITS:
        lines = [_line(item.fields, limit) for item in items]
        if sum(map(len, lines)) <= room:
            break
    else:
        head, tail = _fitting(lines, room // 2), _fitting(lines[::-1], room // 2)
        unseen = f"{len(lines) - head - tail:,} items were too many to show it"
        cut = _line({"what": "cut", "items left out": len(lines) - head - tail}, limit)
        lines = [*lines[:head], cut, *lines[len(lines) - tail :]]
        items = items[:head] + items[len(items) - tail :]
    shown = {item.fields["id"]: item.proves for item in items if "id" in item.fields}
    if page and page.id:
        shown[page.id] = True
    proof = frozenset(cited for cited, proves in shown.items() if proves)
    return Evidence("\n".join(lines + closing), frozenset(shown), proof, unseen)


def _gaps(trial: Trial, shown: set[Json]) -> Iterator[str]:
    """Those that bear on what is shown, which the lost body of a mere read does not."""
    for gap in trial.gaps():
        if gap.subjects == ["moves"] or (gap.in_response and f"request:{gap.request}" not in shown):
            continue
        words = gap_subject(gap) if gap.cause == "pending_work" else describe_gap(gap)
        yield f"{', '.join(gap.subjects)}: {words}"


def _said(trial: Trial) -> Iterator[_Item]:
    cut_short = {reply.model_call: reply.error for reply in trial.records(ModelReplied)}
    for message in trial.conversation:
        if message.text:
            speaker = {"assistant": "agent", "tool": "the agent's own tool"}.get(message.role, message.role)
            fields = {"text": message.text, "cut short": cut_short.get(message.model_call or 0)}
            yield _Item(message.at, {"id": message.id, "what": f"said by {speaker}", **fields})
    for answer in trial.records(Answer)[-1:]:
        yield _Item(math.inf, {"what": "final answer, said by agent", "text": answer.text})
    for state in trial.records(StateNoted):
        yield _Item(state.at, {"what": "noted application state", "name": state.name, "value": state.value})


def _done(trial: Trial) -> Iterator[_Item]:
    for call in trial.calls:
        fields = {"name": call.name, "input": call.input, "status": call.status, "output": call.output,
                  "error": call.error, "later outputs": call.later_outputs or None,
                  "made by": call.parent and f"call:{call.parent}"}  # fmt: skip
        yield _observed(call.started, call.id, "tool call", fields, call.setup)
    for action in trial.actions:
        detail = detail_of(action) if action.kind not in ("click", "type", "press", "select") else action.text
        fields = {"target": action.target or None, "text": detail or None, "error": action.error}
        by_hook, verb = trial.is_setup(action), verb_of(action)
        yield _observed(action.at, action.id, verb if by_hook else f"agent's {verb}", fields, by_hook)
    for effect, fields in writes_of(trial):
        what = "navigation" if effect.kind == "navigation" else f"{effect.kind} write"
        item = _observed(effect.at, effect.id, what, fields, effect.cause.by == "setup")
        yield item._replace(proves=effect.cause.by in ("agent", "unexplained"))


def _observed(at: float, identity: str, what: str, fields: dict[str, Json], setup: bool) -> _Item:
    label = f"SET-UP {what}, not the agent's work" if setup else what
    return _Item(at, {"id": identity, "what": label} | fields, not setup)


def _line(fields: dict[str, Json], limit: int) -> str:
    kept = {name: _cut(value, limit) for name, value in fields.items() if value is not None}
    line = json.dumps(kept, ensure_ascii=False, default=repr)
    return line.translate({ord(mark): f"\\u{ord(mark):04x}" for mark in "\x85\u2028\u2029"})


def _cut(value: Json, limit: int) -> Json:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
    if len(text) <= limit:
        return value
    return f"{text[: limit // 2]}[… {len(text) - limit:,} characters cut …]{text[-limit // 2 :]}"


def _fitting(lines: list[str], room: int) -> int:
    for count, line in enumerate(lines):
        if (room := room - len(line)) < 0:
            return count
    return len(lines)
