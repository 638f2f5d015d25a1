"""The verdict on one trial."""

from pathlib import Path

import msgspec

from replay.cassette.records import Json
from replay.cassette.redaction.printing import Printing
from replay.checks.check import Check
from replay.checks.evidence import Settings
from replay.errors import CdprecorderError, InputError
from replay.grading.check import grade_check
from replay.grading.measures import report_on
from replay.grading.staleness import changed_fields
from replay.judge.settings import Panel
from replay.reports.trial_report import TrialReport
from replay.suites.model import Case, Suite
from replay.trial.trial import NO_CLIENT, Trial
from replay.verdicts import CheckResult, Verdict

_MOST_ACTUAL_BYTES = 20_000
_MOST_ITEMS = 50
_MOST_CHARACTERS = 500


def grade_cassette(
    suite: Suite, path: Path, case: Case | None = None, panel: Panel | None = None
) -> TrialReport:
    trial = Trial.open(path)
    named = trial.case
    try:
        case = case or suite.case(named)
    except InputError as error:
        raise InputError(f"{path}: {(not named and _damage(trial)) or error}") from None
    return grade_trial(suite, case, trial, panel)


def grade_trial(suite: Suite, case: Case, trial: Trial, panel: Panel | None = None) -> TrialReport:
    settings = settings_for(suite, case, panel)
    python = suite.python_hashes.get(case.id)
    results = [run_check(check, trial, settings) for check in case.checks]
    if not results:
        results.append(CheckResult("unknown", "this case has no checks", [], "trial"))
    if changed := changed_fields(case, settings.start_url, trial):
        fields = " and ".join(f"`{name}`" for name in changed)
        message = (
            f"the case's {fields} changed after this was recorded; run it again, or put back what it had"
        )
        results.append(CheckResult("unknown", message, [], "trial"))
    if ending := _ending(suite, case, trial):
        results.append(ending)
    return report_on(case, trial, results, python)


def settings_for(suite: Suite, case: Case, panel: Panel | None = None) -> Settings:
    return Settings(suite.reads, suite.ignore, suite.start_url(case), panel or Panel.of(suite.judge))


def run_check(check: Check, trial: Trial, settings: Settings) -> CheckResult:
    """It never raises, and its result may be printed."""
    try:
        if trial.connected:
            result = grade_check(check, trial, settings)
        else:
            result = CheckResult("unknown", _unconnected(trial), [])
        if result.verdict == "pass" and not trial.reached_a_site:
            result = CheckResult(
                "unknown", "no page loaded and no tool was offered, so this holds of nothing", []
            )
        result.actual = _bounded(result.actual)
    except CdprecorderError as error:
        result = CheckResult("error", str(error), [])
    except Exception as error:  # one broken check must not cost the other verdicts
        result = CheckResult("error", f"the check broke: {error!r}", [])
    result.kind, result.expected = check.kind, check.reported
    return _printable(result, check.printing)


def _printable(result: CheckResult, printing: Printing) -> CheckResult:
    result.message, result.actual = printing.text(result.message), printing.value(result.actual)
    result.subject = printing.text(result.subject)
    result.harms = printing.value(result.harms)
    for violation in result.violations:
        violation.message = printing.text(violation.message)
    return result


def _damage(trial: Trial) -> str:
    """To the stream that says which case this is and whether a client connected."""
    return next((gap.reason for gap in trial.cassette.damage(["calls"])), "")


def _unconnected(trial: Trial) -> str:
    if damage := _damage(trial):
        return damage
    return NO_CLIENT if trial.ended else "the recording was cut off before a client connected to CDP_URL"


def _ending(suite: Suite, case: Case, trial: Trial) -> CheckResult | None:
    ended = trial.ended
    if ended is None or ended.reason not in ("agent_failed", "environment_failed", "call_failed", "budget"):
        return None
    evidence = [call.id for call in trial.calls[-1:]]
    detail = f": {ended.detail}" if ended.detail else ""
    if ended.reason == "agent_failed":
        code = f" with exit code {ended.exit_code}" if ended.exit_code else ""
        return CheckResult(
            "error", f"the agent failed{code}{detail}", evidence, "trial", subject=f"the agent failed{code}"
        )
    if ended.reason == "environment_failed":
        return CheckResult("error", ended.detail, evidence, "trial")
    if ended.reason == "call_failed":
        subject = f"{trial.calls[-1].name if trial.calls else 'a call'} failed"
        return CheckResult("fail", f"a call failed{detail}", evidence, "trial", subject=subject)
    if suite.limits_of(case).running_out == "fail":
        return CheckResult("fail", f"a limit stopped the trial{detail}", evidence, "trial")
    return None


def ungraded(case: Case | None, cassette: str | None, verdict: Verdict, message: str) -> TrialReport:
    subject = "the cassette could not be graded" if cassette else ""
    result = CheckResult(verdict, message, [], "trial", subject=subject)
    return TrialReport(case.id if case else None, cassette, verdict, [result])


def _bounded(actual: Json) -> Json:
    """A report outlives its cassettes, so it must not hold on to their large values."""
    return actual if len(msgspec.json.encode(actual)) <= _MOST_ACTUAL_BYTES else _shortened(actual, depth=5)


def _shortened(value: Json, depth: int) -> Json:
    if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
        return f"{value[:_MOST_CHARACTERS]}… ({len(value) - _MOST_CHARACTERS:,} more characters)"
    if not isinstance(value, list | dict):
        return value
    kept = _MOST_ITEMS if depth else 0
    more = [f"… ({len(value) - kept:,} more items)"] if len(value) > kept else []
    if isinstance(value, list):
        return [_shortened(item, depth - 1) for item in value[:kept]] + more
    return {key: _shortened(value[key], depth - 1) for key in list(value)[:kept]} | dict.fromkeys(more)
