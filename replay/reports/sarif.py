"""The report as SARIF 2.1.0: a result for each violation, and for each other check that did not pass."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from replay.cassette.records import Json
from replay.reports import wording
from replay.reports.json_report import as_json
from replay.reports.model import Place, Report
from replay.reports.trial_report import TrialReport
from replay.terminal_text import one_line
from replay.verdicts import Violation


def render(report: Report) -> bytes:
    results = [
        result
        for cell, trials in report.cells_with_trials()
        for trial in trials
        for result in _results(trial, report.places.get(cell.case or ""), tolerated=cell.verdict == "pass")
    ]
    rules = [
        {"id": rule, "shortDescription": {"text": rule.replace("_", " ").capitalize()}}
        for rule in sorted({result["ruleId"] for result in results})
    ]
    run = {
        "tool": {"driver": {"name": "cdprecorder", "rules": rules}},
        "invocations": [{"executionSuccessful": bool(report.trials) and not report.summary["error"]}],
        "results": results,
    }
    return as_json(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _results(trial: TrialReport, place: Place | None, tolerated: bool) -> Iterator[dict[str, Json]]:
    for position, check in enumerate(trial.checks):
        if check.verdict == "pass":
            continue
        for found in check.violations or [Violation(check.kind, check.message, check.evidence)]:
            yield {
                "ruleId": found.code,
                "level": "error" if check.verdict == "fail" and not tolerated else "warning",
                "message": {"text": _plain(f"{trial.case or wording.NOT_GRADED}: {found.message}")},
                "locations": _locations(place, position, found, trial.cassette),
                "properties": {
                    "verdict": check.verdict,
                    "case": trial.case,
                    "cassette": trial.cassette,
                    "evidence": found.evidence,
                    "tool": found.tool,
                },
            }


def _plain(text: str) -> str:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", one_line(text)).replace("{", "{{").replace("}", "}}")


def _locations(place: Place | None, position: int, found: Violation, cassette: str | None) -> list[Json]:
    if found.script and not (place and (place.checks or found.tool in place.tools)):
        return _location(quote(found.script, safe="/:%"), found.line or 1)
    if place is None and cassette is None:
        return []
    place = place or Place(cassette or "")
    line = place.checks[position] if position < len(place.checks) else place.line
    return _location(_uri(place.file), place.tools.get(found.tool or "", line))


def _location(uri: str, line: int) -> list[Json]:
    return [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}]


def _uri(file: str) -> str:
    """Code scanning wants paths relative to the checkout, which is where CI runs."""
    path, here = Path(file).absolute(), Path.cwd()
    if path.is_relative_to(here):
        return quote(path.relative_to(here).as_posix(), errors="surrogateescape")
    return path.as_uri()
