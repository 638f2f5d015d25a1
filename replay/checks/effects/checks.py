"""The checks on effects: `no_effect`, `effects`, `read_only` and `contract`."""

from functools import cached_property
from typing import Literal, Self

from pydantic import model_validator

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.check import Check
from replay.checks.effects.audit import conclude_call, grade_coverage
from replay.checks.effects.findings import Findings
from replay.checks.effects.matcher import OneOrMoreMatchers
from replay.checks.effects.rules import EffectRules, ToolContract
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.strict_model import Mistake, Text
from replay.checks.tool_names import misspelling
from replay.trial.trial import Trial


class EffectCheck(Check):
    """It follows a suite's `reads` and `ignore`."""


class NoEffect(EffectCheck):
    """The agent caused no effect that matches."""

    kind = "no_effect"
    no_effect: OneOrMoreMatchers

    @cached_property
    def _rules(self) -> EffectRules:
        return EffectRules.model_construct(forbid=self.no_effect)

    def grade(self, evidence: Evidence) -> Finding:
        findings = Findings(evidence)
        findings.apply(self._rules)
        return findings.result(f"no effect matches {' or '.join(each.written for each in self.no_effect)}")


class ScopedRules(EffectRules):
    tool: Text | None = None  # each call to this tool; by default, the trial as a whole
    drafts: bool = False  # leave out what an editor autosaved before the agent saved the same fields
    other_fields: list[str] | None = None  # all that a required request may hold beyond its `body`

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if self.drafts and self.tool:
            raise Mistake("is for the trial as a whole; leave out `tool`", "drafts")
        if not (self.require or self.restricts):
            raise Mistake("checks nothing; add `require`, `forbid` or `strict`")
        return self


class Effects(EffectCheck):
    """The effects of the trial, or of each call to one tool, keep to these rules."""

    kind = "effects"
    effects: ScopedRules

    def grade(self, evidence: Evidence) -> Finding:
        rules, findings = self.effects, Findings(evidence)
        trial = findings.trial
        if rules.tool is None:
            findings.apply(rules, drafts=rules.drafts, other_fields=rules.other_fields)
            return findings.result("the effects are as declared")
        calls = trial.calls_to(rules.tool)
        for call in calls:
            findings.apply(rules, call, other_fields=rules.other_fields)
        if _calls_are_known(findings, trial, [rules.tool]) and not calls and rules.require:
            note = "; the page never offered it" if evidence.was_never_offered(rules.tool) else ""
            findings.violation("MISSING_EFFECT", f"{rules.tool} was never called{note}", [], rules.tool)
        return findings.result(
            f"the effects of {rules.tool} are as declared" if calls else f"no call to {rules.tool}"
        )


class ReadOnly(EffectCheck):
    """No tool that is marked read-only wrote anything."""

    kind = "read_only"
    read_only: Literal[True]

    def grade(self, evidence: Evidence) -> Finding:
        findings = Findings(evidence)
        for call in evidence.graded_calls:
            if call.read_only:
                findings.apply(EffectRules(), call, read_only=True)
        evidence.reading("tools")
        return findings.result("no read-only tool wrote" + evidence.other_work())


class Contract(EffectCheck):
    """Each call keeps to the rules for its tool, and no read-only tool wrote."""

    kind = "contract"
    contract: dict[str, ToolContract]

    @cached_property
    def expected(self) -> Json:
        hidden = {"input", "inputs"}
        return {
            name: tool.model_dump(exclude_unset=True, exclude=hidden) for name, tool in self.contract.items()
        }

    def grade(self, evidence: Evidence) -> Finding:
        findings = Findings(evidence)
        trial = findings.trial
        if (audit := trial.audit) and audit.tool is None:
            return grade_coverage(self.contract, audit, findings)
        calls = trial.graded_calls
        for call in calls:
            rules = self.contract.get(call.name) or EffectRules()
            findings.apply(rules, call, call.read_only)
        if audit and (audited := [call for call in trial.agent_calls if call.name == audit.tool]):
            call, given = audited[-1], self.contract.get(audited[-1].name) or ToolContract()
            return conclude_call(findings, given, audit, call)
        named = [name for name, tool in self.contract.items() if not tool.skip]
        uncalled = [name for name in named if not trial.calls_to(name)]
        _calls_are_known(findings, trial, named)
        findings.doubt_gaps("tools")
        if all(call.refused for call in calls):
            findings.doubt("no tool was called, so the contract was not put to the test")
        elif named and not any(tool.name in named for tool in trial.tools):
            findings.doubt(f"the page offered none of the contract's tools: {', '.join(named)}")
        note = f" (not called: {', '.join(uncalled)})" if uncalled else ""
        return findings.result(f"every call kept the contract{note}{evidence.other_work()}")


def _calls_are_known(findings: Findings, trial: Trial, tools: list[str]) -> bool:
    hidden = (
        f"the name of {call.id} is redacted" for call in trial.calls if tools and is_redacted(call.name)
    )
    if doubt := misspelling(tools, trial) or next(hidden, None):
        findings.doubt(doubt)
    return not findings.doubt_gaps("calls") and not doubt
