"""The verdict on one check. Nothing else makes a `pass`."""

from replay.checks.check import Check
from replay.checks.evidence import Evidence, Settings
from replay.checks.finding import Finding
from replay.checks.truth import Truth
from replay.trial.trial import Trial
from replay.verdicts import CheckError, CheckResult, Verdict, describe_gap, gap_subject

_VERDICTS: dict[Truth, Verdict] = {True: "pass", False: "fail", None: "unknown"}


def grade_check(check: Check, trial: Trial, settings: Settings | None = None) -> CheckResult:
    """What the check found stands only if it was witnessed, or if no gap touches what the check read."""
    evidence = Evidence(trial, settings)
    try:
        found = check.grade(evidence)
    except CheckError as error:
        return CheckResult("error", str(error), error.evidence, actual=error.actual)
    open_to_doubt = not found.witnessed and (found.holds is not None or found.in_doubt)
    if open_to_doubt and (gaps := evidence.gaps_in_what_was_read()):
        message = f"{found.in_doubt or f'{found.message}, but'} {describe_gap(gaps[0])}"
        return CheckResult(
            "unknown", message, found.evidence, actual=found.actual, subject=gap_subject(gaps[0])
        )
    return CheckResult(
        _VERDICTS[found.holds],
        found.message,
        found.evidence,
        code=_code(check, found) if found.holds is False else "",
        subject=_subject(found, evidence),
        actual=found.actual,
        score=found.score,
        critics=found.critics,
        warning=found.warning,
        reached=found.reached,
        harms=found.harms,
        violations=found.violations,
    )


def _subject(found: Finding, evidence: Evidence) -> str:
    if found.holds is None and evidence.blamed:
        return gap_subject(evidence.blamed)
    return found.subject if found.holds is False else ""


def _code(check: Check, failure: Finding) -> str:
    return failure.code or next((each.code for each in failure.violations), f"{check.kind.upper()}_FAILED")
