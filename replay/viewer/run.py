"""Everything that the viewer's scripts know of one trial."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from replay.cassette.records import (
    DomChanged,
    Json,
    PageShown,
    Stream,
    ToolAdded,
    ToolRemoved,
)
from replay.reports.html import value_text
from replay.reports.trial_report import TrialReport
from replay.text.terminal import one_line
from replay.trial.trial import Trial
from replay.verdicts import CheckResult
from replay.viewer import bodies
from replay.viewer.model_turns import model_turns
from replay.viewer.rows import pretty
from replay.viewer.signs import signs
from replay.viewer.timeline import timeline


def parts_of(trial: Trial, graded: TrialReport | None) -> Iterator[tuple[str, Json]]:
    """Named parts, each of which the page decodes when it first needs it."""
    rows, assets, started = timeline(trial), bodies.assets(trial), trial.cassette.started
    changes = trial.records(DomChanged)
    views, turns = trial.records(PageShown), list(model_turns(trial))
    led_by = {each: turn.id for turn in turns for each in (turn.id, *turn.steps)}
    for row in rows:
        row.turn = led_by.get(row.id)
    run = {
        "name": one_line(trial.cassette.path.name),
        "path": one_line(str(Path(*trial.cassette.path.parts[-2:]))),
        "case": graded.case if graded else trial.case,
        "tags": trial.tags,
        "seconds": trial.duration,
        "calls": len(trial.agent_calls),
        "tokens": trial.tokens,
        "metadataOnly": started.metadata_only,
        "verdict": graded and graded.verdict,
        "checks": [_check(check) for check in graded.checks] if graded else [],
        "signs": list(signs(trial, graded)),
        "rows": rows,
        "tools": _tools(trial),
        "tabs": trial.tab_records,
        "dom": [(change.id, change.at, change.tab, change.frame, change.snapshot) for change in changes],
        "views": views,
        "sizes": [
            (each.at, each.tab, each.viewport) for each in trial.actions if each.viewport and not views
        ],
        "domGaps": trial.gaps("dom"),
        "assets": assets,
        "redirects": bodies.redirects(trial),
    }
    yield "run", run
    yield "changes", [_changes(change) for change in changes]
    yield from ((turn.id, turn) for turn in turns)
    files = {number for number, _ in assets.values()} | {body for view in views for _, body in view.canvases}
    for number, body in bodies.bodies(trial, rows, files).items():
        yield f"body-{number}", body


def _changes(record: DomChanged) -> str:
    """As JSON text, so that only the records of the page in view are parsed. Empty if unreadable."""
    try:
        return msgspec.json.encode(msgspec.msgpack.decode(record.changes)).decode()
    except (msgspec.DecodeError, TypeError):
        return ""


def _check(check: CheckResult) -> Json:
    asked = check.expected if check.kind == "dom" and isinstance(check.expected, dict) else {}
    return {
        "selector": asked.get("selector"),
        "pierce": asked.get("pierce"),
        "verdict": check.verdict,
        "kind": check.kind,
        "message": check.message,
        "evidence": check.evidence,
        "violations": check.violations,
        "expected": None if check.expected is None else value_text(check.expected),
        "actual": None if check.actual is None else value_text(check.actual),
    }


def _tools(trial: Trial) -> list[Json]:
    """Each definition, and when it was on offer."""
    tools: list[Json] = []
    offered: dict[tuple[str, str], Json] = {}
    for record in trial.cassette.stream(Stream.MAIN):
        if isinstance(record, ToolAdded | ToolRemoved) and (
            earlier := offered.pop((record.frame, record.name), None)
        ):
            earlier["until"] = record.at
        if isinstance(record, ToolAdded):
            offered[record.frame, record.name] = tool = {
                "name": record.name,
                "description": record.description,
                "schema": None if record.input_schema is None else pretty(record.input_schema),
                "marks": [record.kind, *(name for name, value in record.annotations.items() if value)],
                "at": record.at,
            }
            tools.append(tool)
    return tools
