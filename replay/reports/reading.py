"""Reading a JSON report back."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from replay.errors import InputError
from replay.files.reading import read_text
from replay.reports.audited_tools import mark_an_older_audit
from replay.reports.gate_result import GateResult
from replay.reports.grouping import Grouping
from replay.reports.model import FORMAT, Place, Report
from replay.reports.pass_rules import PassRule
from replay.reports.sharing import SharedValues
from replay.reports.trial_report import TrialReport
from replay.text.json_text import parsed
from replay.verdicts import overall

_MOST_MEGABYTES = 2_000
_HINT = "write one with grade -o report.json"
_trial_decoder = msgspec.json.Decoder(TrialReport)


class _Saved(msgspec.Struct):
    """The figures are worked out again from the trials, so they cannot disagree with them."""

    trials: list[msgspec.Raw]
    suite: str | None = None
    pass_rule: PassRule = "all"
    group_by: list[str] = []
    baseline: str | None = None
    places: dict[str, Place] = {}
    gate: GateResult | None = None


def read_report(path: str | os.PathLike[str]) -> Report:
    """Raises `InputError` for anything but a JSON report that this release can read."""
    text = read_text(Path(path), "a JSON report", _MOST_MEGABYTES)
    data = _top_level(Path(path), text)
    if "regressions" in data:
        raise InputError(f"{path} is the result of a check, not a report; {_HINT}")
    if "schemaVersion" in data:
        raise InputError(f"{path} is another tool's file, not a report of cdprecorder; {_HINT}")
    version = parsed(bytes(data.get("format", b"")).decode())
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path} uses report format {version}; upgrade cdprecorder to read it")
    if version != FORMAT:
        raise InputError(f"{path} is not a report; {_HINT}")
    try:
        saved = msgspec.json.decode(text, type=_Saved)
        trials = list(map(SharedValues().compacted, _trials(saved)))
        mark_an_older_audit(trials)
        grouping = Grouping(saved.group_by, saved.baseline, saved.pass_rule)
        report = Report.of(trials, saved.suite, grouping)
        report.places = saved.places
        return report.gated(saved.gate) if saved.gate else report
    except (msgspec.DecodeError, RecursionError, InputError) as error:
        raise InputError(f"{path} is a damaged report: {error}") from None


def _trials(saved: _Saved) -> Iterator[TrialReport]:
    """One at a time, so that what they repeat is never held for each."""
    for position, raw in enumerate(saved.trials):
        try:
            trial = _trial_decoder.decode(raw)
        except msgspec.ValidationError as error:
            fault, _, path = str(error).partition(" - at `$")
            raise InputError(f"{fault} - at `$.trials[{position}]{path or '`'}") from None
        if trial.verdict != overall({check.verdict for check in trial.checks}):
            raise InputError(f"the verdict of trials[{position}] is not that of its checks")
        yield trial


def _top_level(path: Path, text: str) -> dict[str, msgspec.Raw]:
    if not text.lstrip().startswith("{"):
        raise InputError(f"{path} is {'not a JSON report' if text.strip() else 'empty'}; {_HINT}")
    try:
        return msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is a damaged report: {error}") from None
