"""The report as SARIF 2.1.0: a result for each violation, and for each other check that did not pass."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from replay.cassette.records import Json
from replay.reports import gate_wording, wording
from replay.reports.gate_result import GateResult
from replay.reports.json_report import as_json
from replay.reports.model import Place, Report
from replay.reports.trial_report import TrialReport
from replay.text.terminal import one_line
from replay.verdicts import Violation


def render(report: Report) -> bytes:
    gate = report.gate
    results = list(_gate_results(gate, report)) if gate else []
    for cell, trials in report.cells_with_trials():
        tolerated = not gate.blames(cell.case, cell.group) if gate else cell.verdict == "pass"
        for trial in trials:
            results += _results(trial, report.places.get(cell.case or ""), tolerated)
    rules = [
        {"id": rule, "shortDescription": {"text": rule.replace("_", " ").capitalize()}}
        for rule in sorted({result["ruleId"] for result in results})
    ]
    whole = gate.status != "unknown" if gate else bool(report.trials) and not report.summary["error"]
    properties: dict[str, Json] = {"gate": _gate_summary(gate)} if gate else {}
    if report.failures:
        properties["failures"] = report.failures
    if left_out := wording.left_out(report):
        properties["notCounted"] = left_out
    run = ({"properties": properties} if properties else {}) | {
        "tool": {"driver": {"name": "cdprecorder", "rules": rules}},
        "invocations": [{"executionSuccessful": whole, "exitCode": report.exit_code}],
        "results": results,
    }
    return as_json(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _gate_summary(gate: GateResult) -> Json:
    return {
        "status": gate.status,
        "summary": " ".join([f"{gate_wording.headline(gate)}.", *gate_wording.basis(gate)]),
        "notes": list(gate_wording.remarks(gate)),
    }


def _gate_results(gate: GateResult, report: Report) -> Iterator[dict[str, Json]]:
    """Code scanning drops a result that has no location, so what is of no case points at the suite."""
    files = [*(place.file for place in report.places.values()), *(each.cassette for each in report.trials)]
    anywhere = next((Place(file) for file in files if file), None)
    for code, text, case in (
        *((each.code, gate_wording.finding(each), each.case) for each in gate.regressions),
        *(("gate_unknown", doubt, None) for doubt in gate.doubts),
    ):
        place = report.places.get(case or "", anywhere)
        yield {
            "ruleId": code,
            "level": "error",
            "message": {"text": _plain(f"gate: {text}")},
            "locations": _location(_uri(place.file), place.line) if place else [],
            "properties": {"gate": gate.status, "case": case},
        }


def _results(trial: TrialReport, place: Place | None, tolerated: bool) -> Iterator[dict[str, Json]]:
    for position, check in enumerate(trial.checks):
        if check.verdict == "pass":
            continue
        for found in check.violations or [Violation(check.kind, check.message, check.evidence)]:
            script = _script_to_blame(place, found)
            text = f"{trial.case or wording.NOT_GRADED}: {found.message}" + f" (in {script})" * bool(script)
            yield {
                "ruleId": found.code,
                "level": "error" if check.verdict == "fail" and not tolerated else "warning",
                "message": {"text": _plain(text)},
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


def _script_to_blame(place: Place | None, found: Violation) -> str | None:
    """Its URL, where no file of the user's says what was expected."""
    return None if place and (place.checks or found.tool in place.tools) else found.script


def _as_a_file(url: str) -> str:
    """One `http:` location makes code scanning refuse the whole upload, so only the path is kept."""
    path = unquote(urlsplit(url).path)
    names = [name for name in path.split("/") if name not in ("", ".", "..")]
    return quote("/".join(names if names and not path.endswith("/") else [*names, "index.html"]))


def _locations(place: Place | None, position: int, found: Violation, cassette: str | None) -> list[Json]:
    if script := _script_to_blame(place, found):
        return _location(_as_a_file(script), found.line or 1)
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
