"""What `audit` makes of its cassettes besides a report: a list of tools, a contract, and what has changed."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cdprecorder.audit.auditor import DISCOVERY
from replay.cassette.records import Json
from replay.checks.effects.audit import blocked_reads, breaks_a_rule, site_of_call
from replay.checks.effects.fingerprints import fingerprint, stable_target, without_ids
from replay.checks.effects.matcher import Observed
from replay.checks.effects.rules import ToolContract
from replay.checks.effects.scope import Traffic
from replay.reports.gate_result import Regression
from replay.reports.model import Report
from replay.text.terminal import one_line
from replay.trial.audit import audit_note
from replay.trial.trial import Trial


def tool_lines(folder: Path) -> Iterator[str]:
    tools = Trial.open(folder / DISCOVERY).tools
    width = max((len(one_line(tool.name)) for tool in tools), default=0)
    for tool in tools:
        claim = "read-only" if tool.read_only else "may write"
        yield f"{one_line(tool.name):{width}}  {claim}  {one_line(tool.description, 200)}"


def contract_text(url: str, folder: Path, earlier: Mapping[str, ToolContract]) -> str:
    """A strict contract in Effectprint's format. It allows what was seen, unless that broke a rule."""
    discovery = Trial.open(folder / DISCOVERY)
    note = audit_note(discovery.state)
    names = [*(tool.name for tool in discovery.tools), *(tool.name for tool in note.later)]
    tools: dict[str, Json] = {name: {"skip": True} for name in names}
    unproven = set()
    for planned in note.plan or ():
        rules, entry = earlier.get(planned.tool) or ToolContract(), tools[planned.tool]
        entry.pop("skip", None)
        entry |= rules.model_dump(
            exclude_unset=True, include={"input", "inputs", "execute", "require", "forbid"}
        )
        if not planned.file:
            continue
        trial, allowed = Trial.open(folder / planned.file), entry.setdefault("allow", [])
        entry["strictEffects"] = True
        for call in trial.agent_calls[:1]:
            effects = Traffic().of_call(call, trial)
            if trial.audit and trial.audit.unasked:
                entry["execute"] = True
                # Only the user can say that a request which we held back is safe to send.
                failed = call.status in ("error", "cancelled") or audit_note(trial.state).timed_out_after
                if failed or planned.turned_down or blocked_reads(effects):
                    unproven.add(planned.tool)
            for seen in effects:
                matcher = _matcher(seen, site_of_call(call, trial))
                if matcher not in allowed and not breaks_a_rule(seen, rules, call.read_only):
                    allowed.append(matcher)
    unproven |= {tool.name for tool in note.later if unproven.intersection(tool.after)}
    tools |= {name: {"skip": True} for name in unproven}
    return json.dumps({"version": 1, "url": url, "tools": tools}, indent=2) + "\n"


def _matcher(seen: Observed, site: str) -> Json:
    effect = seen.effect
    if effect.kind == "dom":
        return {"kind": "dom"}
    target, query, _ = stable_target(effect, site).partition("?")
    if "://" in target:
        target = "/" + target.split("/", 3)[-1]
    whole_url = "://" in effect.target.partition("?")[0]
    rest = "?*" if query else "#*" * (whole_url and "#" in effect.target)
    glob = f"{'*' * whole_url}{target}{rest}{'*' * target.endswith(':')}"
    return {"kind": effect.kind, "operation": effect.operation, "target": glob or "*"}


def _prints(report: Report) -> dict[str, tuple[set[str], set[str]]]:
    """Each tool's fingerprints and effects."""
    found: dict[str, tuple[set[str], set[str]]] = {}
    for actual in (check.actual for trial in report.trials for check in trial.checks):
        if isinstance(actual, dict) and actual.keys() >= {"tool", "fingerprint", "effects"}:
            fingerprints, effects = found.setdefault(actual["tool"], (set(), set()))
            lines = without_ids(actual["effects"])
            fingerprints.add(fingerprint(lines))
            effects.update(lines)
    return found


class Change(NamedTuple):
    headline: str
    effects: Sequence[str] = ()  # each after `+` or `-`

    def told(self, separator: str) -> str:
        return separator.join([self.headline, *self.effects])

    def as_regression(self) -> Regression:
        return Regression("tool_effects_changed", self.told("; "))


def changes(before: Report, after: Report) -> Iterator[Change]:
    old, new = _prints(before), _prints(after)
    for tool in sorted(old.keys() | new.keys()):
        if tool not in old or tool not in new:
            yield Change(one_line(f"{tool} is {'new' if tool in new else 'no longer audited'}"))
        elif old[tool][0] != new[tool][0]:
            gained = [f"+ {one_line(effect)}" for effect in sorted(new[tool][1] - old[tool][1])]
            lost = [f"- {one_line(effect)}" for effect in sorted(old[tool][1] - new[tool][1])]
            yield Change(one_line(f"{tool} has changed"), gained + lost)
