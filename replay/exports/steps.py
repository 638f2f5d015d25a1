"""One row for each step, for tables."""

import bisect
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from replay.cassette.records import Json
from replay.cassette.redaction.printing import in_this_environment
from replay.trial.calls import Call
from replay.trial.steps import Step, moment_after, time_of
from replay.trial.trial import Trial
from replay.trial.wording import compact, detail_of


class StepRow(NamedTuple):
    cassette: str
    case: str | None
    tags: str  # JSON, as are `input`, `output` and `wrote`
    position: int
    id: str
    kind: str
    name: str
    input: str | None
    output: str | None
    status: str
    error: str | None
    setup: bool
    time: datetime
    seconds: float | None
    page: str | None
    writes: int
    wrote: str
    console_errors: int
    has_gap: bool


def step_rows(trial: Trial) -> Iterator[StepRow]:
    printing, pages = in_this_environment(), trial.navigations
    errors = Counter(
        trial.cause_of(each).step for each in trial.console if each.level in ("error", "exception")
    )
    for position, step in enumerate(trial.steps, 1):
        start = time_of(step)
        end = step.ended if isinstance(step, Call) else step.until
        writes = [each for each in trial.effects_of(step) if each.writes is not False]
        earlier = (pages[at] for at in reversed(range(bisect.bisect(pages, start, key=lambda each: each.at))))
        row = StepRow(
            cassette=str(trial.cassette.path),
            case=trial.case,
            tags=compact(trial.tags),
            position=position,
            id=step.id,
            error=step.error,
            setup=trial.is_setup(step),
            time=datetime.fromtimestamp(trial.epoch + start, UTC),
            seconds=None if end is None else round(end - start, 6),
            page=next((each.url for each in earlier if step.tab in (each.tab, "")), None),
            writes=len(writes),
            wrote=compact([f"{each.operation} {each.target}" for each in writes]),
            console_errors=errors[step.id],
            has_gap=bool(trial.gaps(start=start, end=moment_after(step, trial.steps))),
            **_what(step),
        )
        yield StepRow._make(printing.text(cell) if isinstance(cell, str) else cell for cell in row)


def _what(step: Step) -> dict[str, Json]:
    if isinstance(step, Call):
        output = compact(step.output) if step.status == "completed" else None
        return {"kind": "call", "name": step.name, "input": compact(step.input), "output": output,
                "status": step.status}  # fmt: skip
    given = step.text if step.kind in ("click", "type", "press", "select") else detail_of(step)
    return {"kind": step.kind, "name": step.target, "input": compact(given) if given else None, "output": None,
            "status": "error" if step.error else "completed"}  # fmt: skip
