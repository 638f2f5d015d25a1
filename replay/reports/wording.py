"""Figures in words, the same in every format. Names pass through unescaped: each format does its own."""

from collections.abc import Callable, Mapping, Sequence

from replay.reports.audited_tools import AuditedTool
from replay.reports.estimates import percent
from replay.reports.failures import Failure
from replay.reports.model import Cell, Difference, Group, Report
from replay.reports.stats import Amount, Score, Stats
from replay.text.words import plural
from replay.verdicts import CheckResult, Verdict

NOT_GRADED = "(not graded)"
NOT_RUN = "not run"
NOT_CALLED = "not called"
_MOST_EVIDENCE = 4
_MOST_NAMES = 5


def counts(verdicts: Mapping[Verdict, int]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())


def undecided(stats: Stats) -> str:
    return counts({name: n for name, n in stats.verdicts.items() if n and name in ("unknown", "error")})


def passed(stats: Stats) -> str:
    return str(stats.passed) if stats.trials else NOT_RUN


def copies(count: int) -> str:
    verbs = ("is a copy of another, and is", "are copies of others, and are")
    return f"{plural(count, 'cassette')} {verbs[count != 1]} not counted"


def reused(count: int) -> str:
    verbs = ("is no fresh sample", "are no fresh samples")
    return f"{plural(count, 'trial')} reused every reply, and {verbs[count != 1]} of the model"


def left_out(report: Report) -> list[str]:
    """What the figures do not count."""
    absent = sum(cell.not_run for cell in report.cases)
    again = sum(trial.reused_from is not None for trial in report.trials)
    parts = (absent, f"{plural(absent, 'case')} {NOT_RUN}"), (report.copies, copies(report.copies))
    return [text for count, text in (*parts, (again, reused(again))) if count]


def rate(stats: Stats) -> str:
    if stats.pass_rate is None or stats.interval is None:
        return ""
    return f"{percent(stats.pass_rate)} ({percent(stats.interval[0])}–{percent(stats.interval[1])})"


def pass_hat_k(stats: Stats) -> str:
    k = len(stats.pass_hat_k)
    return f"{percent(stats.pass_hat_k[-1])} (k={k})" if k > 1 else ""


def score(value: Score | None) -> str:
    return f"{value.mean:.2f} ± {value.deviation:.2f}" if value else ""


def seconds(amount: Amount | None) -> str:
    return f"{amount.median:.1f} / {amount.p90:.1f} s" if amount else ""


def difference(value: Difference | None) -> str:
    if value is None:
        return ""
    if not value.pass_rate:
        return "same rate"
    return f"{value.pass_rate * 100:+.3g} points{', within noise' if value.within_noise else ', more than noise'}"


def label(case: str | None, group: str | None) -> str:
    return (case or NOT_GRADED) + ("" if group is None else f" [{group}]")


def evidence(check: CheckResult) -> str:
    return " ".join(check.evidence[:_MOST_EVIDENCE]) + (" …" if check.evidence[_MOST_EVIDENCE:] else "")


def causes(report: Report) -> str:
    count = sum(failure.count for failure in report.failures)
    trials = plural(report.stats.trials, "trial")
    return f"{count:,} of {trials} did not pass, for {plural(len(report.failures), 'cause')}"


def tally(counted: Mapping[str, int]) -> str:
    names = [f"{name} ({count:,})" for name, count in list(counted.items())[:_MOST_NAMES]]
    more = len(counted) - len(names)
    return ", ".join(names) + f" and {more:,} more" * bool(more)


def spread(failure: Failure) -> dict[str, str]:
    """Where it happened, and what came with it."""
    parts = {"cases": failure.cases, "models": failure.models, "also": failure.also}
    return {name: tally(counted) for name, counted in parts.items() if counted}


def claim(tool: AuditedTool) -> str:
    return {True: "read-only", False: "may write", None: ""}[tool.read_only]


def deeds(tool: AuditedTool) -> list[str]:
    """What it did. Only a pass shows that it did nothing."""
    named = [effect for effect in tool.effects if not effect.startswith("dom:")]
    nothing = NOT_CALLED if not tool.cassettes else "no effects" if tool.verdict == "pass" else "none seen"
    return named + ["changes the page"] * (len(named) < len(tool.effects)) or [nothing]


def coverage(report: Report) -> list[str]:
    """What an audit says of the page's tools as a whole."""
    whole = (trial for trial in report.originals if not (trial.audit and trial.audit.tool))
    return [check.message for trial in whole for check in trial.checks]


_COLUMNS: dict[str, Callable[[Stats], str]] = {
    "passed": passed,
    "undecided": undecided,
    "rate (95%)": rate,
    "pass^k": pass_hat_k,
    "reached": lambda stats: str(stats.reached) if stats.reached != stats.passed else "",
    "score": lambda stats: score(stats.score),
    "median / p90": lambda stats: seconds(stats.seconds),
    "median tokens": lambda stats: f"{stats.tokens.median:,.0f}" if stats.tokens else "",
}


def figures(rows: Sequence[Cell | Group]) -> dict[str, list[str]]:
    """Columns by heading, without those that are empty. They hold no recorded text."""
    columns = {heading: [show(row.stats) for row in rows] for heading, show in _COLUMNS.items()}
    if any(columns["reached"]):
        columns["reached"] = [str(row.stats.reached) if row.stats.trials else "" for row in rows]
    columns["against baseline"] = [difference(row.difference) for row in rows]
    return {heading: values for heading, values in columns.items() if any(values)}
