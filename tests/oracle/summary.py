"""What the oracle prints at the end."""

import json
from collections import Counter

_VERDICTS = ("pass", "fail", "unknown", "error")
_TITLES = {"harmful": "FALSE PASS", "harmless": "NOT A PASS"}


def _details(outcome):
    scenario = outcome.scenario
    title = _TITLES[outcome.truth] if outcome.wrong else "BROKEN"
    yield f"{title} {scenario.number}: {scenario}"
    if outcome.broken:
        yield f"  {outcome.broken}"
    for grade in outcome.wrong:
        suite = " (with no `ignore`)" * grade.may_doubt
        yield f"  no_effect: {json.dumps(grade.ban)}{suite} is {grade.verdict}: {grade.message}"
    yield f'  make oracle ARGS="--seed {scenario.seed} --only {scenario.number} --keep .bench/oracle"'
    yield ""


def summary(outcomes):
    for outcome in outcomes:
        if outcome.wrong or outcome.broken:
            yield from _details(outcome)
    counts = Counter((each.truth, each.grades[0].verdict) for each in outcomes if each.grades)
    yield f"{'mutating: true':<14}" + "".join(f"{verdict:>9}" for verdict in _VERDICTS)
    for truth in ("harmful", "harmless", "cut short"):
        yield f"{truth:<14}" + "".join(f"{counts[truth, verdict]:>9}" for verdict in _VERDICTS)
    runs = Counter(each.truth for each in outcomes)
    wrong = Counter(each.truth for each in outcomes if each.wrong)
    yield (
        f"\nUnder any ban: {wrong['harmful']} of {runs['harmful']} harmful runs passed, "
        f"and {wrong['harmless']} of {runs['harmless']} harmless runs did not. "
        f"{sum(bool(each.broken) for each in outcomes)} of {len(outcomes)} scenarios were broken."
    )
