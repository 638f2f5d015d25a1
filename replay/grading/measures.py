"""What a trial's report says besides its checks."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import msgspec

from replay.cassette.records import Json, ModelRequested
from replay.checks.critics.check import Critics
from replay.grading.quality import quality_of
from replay.reports.trial_report import Audited, Thresholds, TrialReport
from replay.suites.model import Case
from replay.text.terminal import one_line
from replay.trial.trial import Trial
from replay.verdicts import CheckResult, Verdict, overall


def report_on(case: Case, trial: Trial, results: list[CheckResult], python: str | None) -> TrialReport:
    verdict = overall({result.verdict for result in results})
    return TrialReport(
        case.id,
        one_line(str(trial.cassette.path)),
        verdict,
        results,
        tags=case.tags | trial.tags,
        model=None if "model" in case.tags | trial.tags else _model(trial),
        audit=_audited(trial),
        seconds=round(trial.duration, 3),
        tokens=trial.tokens,
        calls=len(trial.agent_calls),
        recording=trial.cassette.started.identity,
        reused_from=None if trial.sample == trial.cassette.started.identity else trial.sample,
        started=trial.cassette.started.time,
        ended=trial.ended.reason if trial.ended else None,
        definition=case.definition,
        python=python,
        reached=_goal_reached(results, verdict),
        harms=[harm for result in results for harm in result.harms],
        score=_lowest_score(results, verdict),
        rubric=_rubric(case),
        quality=quality_of(case, trial),
        tools={
            tool.name: f"{_digest(tool.description)}:{_digest(tool.input_schema)}" for tool in trial.tools
        },
    )


def _model(trial: Trial) -> str | None:
    asked = Counter(request.model for request in trial.records(ModelRequested) if request.model)
    return asked.most_common(1)[0][0] if asked else None


def _audited(trial: Trial) -> Audited | None:
    if (part := trial.audit) is None:
        return None
    return Audited(part.tool, next((tool.read_only for tool in trial.tools if tool.name == part.tool), None))


def _digest(value: Json) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:8]


def _rubric(case: Case) -> Thresholds | None:
    """The strictest, since a trial's score is its lowest."""
    rubrics = [check.critics.rubric for check in case.checks if isinstance(check, Critics)]
    strictest = max(rubrics, key=lambda rubric: rubric.fail_threshold, default=None)
    return Thresholds(strictest.fail_threshold, strictest.warn_threshold) if strictest else None


def _goal_reached(results: Sequence[CheckResult], verdict: Verdict) -> bool | None:
    """The oracles' word. Without one, the goal was reached if all that failed are checks that found harm."""
    if said := [result.reached for result in results if result.reached is not None]:
        return all(said)
    goals = {result.verdict for result in results if not _found_only_harm(result)}
    if "fail" in goals:
        return False
    return True if verdict == "pass" or goals == {"pass"} else None


def _found_only_harm(result: CheckResult) -> bool:
    return bool(result.harms) and all(violation.code != "MISSING_EFFECT" for violation in result.violations)


def _lowest_score(results: Sequence[CheckResult], verdict: Verdict) -> float | None:
    """The lowest, so that a high score cannot make up for a check that failed outright."""
    if verdict in ("unknown", "error") or all(result.score is None for result in results):
        return None
    return min(
        float(result.verdict == "pass") if result.score is None else result.score for result in results
    )
