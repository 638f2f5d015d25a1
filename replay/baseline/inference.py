"""The checks that describe the good runs of one case."""

from collections.abc import Callable, Sequence

from replay.baseline.call_rules import expected_calls
from replay.baseline.ending import ending_checks
from replay.baseline.good_run import GoodRun, step_in_words
from replay.baseline.loosening import target_glob, target_shape
from replay.baseline.write_rules import WriteRules
from replay.cassette.records import Json
from replay.checks.effects.scope import Traffic
from replay.suites.yaml_writing import Noted
from replay.trial.effects import Effect
from replay.trial.trial import Trial


def checks_for(trials: Sequence[Trial], warn: Callable[[str], None]) -> list[Json]:
    runs = GoodRun.all_of(trials)
    calls, writes = expected_calls(runs, warn), WriteRules(runs, warn)
    checks: list[Json] = [{"calls": calls}] if any(trial.tools or trial.calls for trial in trials) else []
    checks += writes.checks()
    # Of an agent that only clicks and looks, what it made the page load is the sign that it did its job.
    if requires_nothing(checks) and (reads := _shared_reads(runs)):
        checks.append({"effects": {"require": reads}})
    return checks + ending_checks(runs, writes.values, warn, alone=requires_nothing(checks))


def requires_nothing(checks: Sequence[Json]) -> bool:
    """Whether an agent that does nothing may pass these checks, which `checks_for` made."""
    nodes = (node for check in checks for node in check.get("calls", ()))
    return all(call.get("optional") for node in nodes for call in node.get("unordered", [node])) and not any(
        "require" in check.get("effects", {}) or "shows" in check.get("dom", {}) for check in checks
    )


def _shared_reads(runs: Sequence[GoodRun]) -> list[Json]:
    reads = {run: _last_reads(run) for run in runs}
    rules: list[Json] = []
    for place, first in reads[runs[0]].items():
        if all(place in each for each in reads.values()):
            target = target_glob([run.sample(reads[run][place].target) for run in runs])
            step = runs[0].steps.get(first.cause.step or "")
            rule = {"kind": first.kind, "target": target, "cross_origin": False}
            rules.append(Noted(rule, step_in_words(step) if step else "the agent"))
    return rules


def _last_reads(run: GoodRun) -> dict[tuple[str, tuple[str, ...]], Effect]:
    """The agent's last at each place on the site. A search box asks again at each key."""
    opening = next((effect for effect in run.trial.effects if effect.source == "document"), None)
    return {
        (seen.effect.kind, target_shape(seen.effect.target, run.noise)): seen.effect
        for seen in Traffic().of_agent(run.trial)
        if seen.certain
        and seen.mutating is False
        and seen.effect.source in ("fetch", "xhr", "document")
        and seen.effect.cross_origin is False
        and not (opening and seen.effect.target == opening.target)
    }
