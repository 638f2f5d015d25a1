"""Reading a JSON report back."""

import os
from pathlib import Path

import msgspec

from replay.errors import InputError
from replay.input_files import read_text
from replay.reports.audited_tools import mark_an_older_audit
from replay.reports.gate_result import GateResult
from replay.reports.grouping import Grouping
from replay.reports.model import FORMAT, Place, Report
from replay.reports.pass_rules import PassRule
from replay.reports.trial_report import TrialReport
from replay.verdicts import overall

_MOST_MEGABYTES = 2_000
_HINT = "write one with grade -o report.json"


class _Saved(msgspec.Struct):
    """The figures are worked out again from the trials, so they cannot disagree with them."""

    trials: list[TrialReport]
    suite: str | None = None
    pass_rule: PassRule = "all"
    group_by: list[str] = []
    baseline: str | None = None
    places: dict[str, Place] = {}
    gate: GateResult | None = None


def read_report(path: str | os.PathLike[str]) -> Report:
    """Raises `InputError` for anything but a JSON report that this release can read."""
    data = _read_object(Path(path))
    if "regressions" in data:
        raise InputError(f"{path} is the result of a check, not a report; {_HINT}")
    if "schemaVersion" in data:
        raise InputError(f"{path} is another tool's file, not a report of cdprecorder; {_HINT}")
    version = data.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path} uses report format {version}; upgrade cdprecorder to read it")
    if version != FORMAT:
        raise InputError(f"{path} is not a report; {_HINT}")
    try:
        saved = msgspec.convert(data, _Saved)
        for position, trial in enumerate(saved.trials):
            if trial.verdict != overall({check.verdict for check in trial.checks}):
                raise InputError(f"the verdict of trials[{position}] is not that of its checks")
        mark_an_older_audit(saved.trials)
        grouping = Grouping(saved.group_by, saved.baseline, saved.pass_rule)
        report = Report.of(saved.trials, saved.suite, grouping)
        report.places = saved.places
        return report.gated(saved.gate) if saved.gate else report
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{path} is a damaged report: {error}") from None


def _read_object(path: Path) -> dict[str, object]:
    text = read_text(path, "a JSON report", _MOST_MEGABYTES)
    if not text.lstrip().startswith("{"):
        raise InputError(f"{path} is {'not a JSON report' if text.strip() else 'empty'}; {_HINT}")
    try:
        return msgspec.json.decode(text, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is a damaged report: {error}") from None
