"""Checks on the use of tools, whatever the order: `called`, `call_count`, `max_tool_errors` and `discovered`."""

from collections.abc import Iterable

from pydantic import Field, NonNegativeInt

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Subject
from replay.checks.call_results import status_of
from replay.checks.check import Check
from replay.checks.counts import settled_by
from replay.checks.evidence import Evidence
from replay.checks.explaining import explain
from replay.checks.finding import Finding
from replay.checks.matcher import ExpectedCount, matches
from replay.checks.strict_model import Text
from replay.checks.tool_names import ToolNames


def _doubt_on(names: list[str], seen: Iterable[str], subject: Subject, evidence: Evidence) -> str | None:
    """Why the recording may hold more of `names` than it shows."""
    if gaps := evidence.gaps(subject):
        return evidence.blame(gaps[0])
    if any(matches(name, other) is None for other in seen for name in names):
        return "a tool's name is redacted"
    return evidence.misspelling(names)


class Called(Check):
    """The agent called each of these tools. A failed call counts, unless it never reached the tool."""

    kind = "called"
    called: ToolNames

    def grade(self, evidence: Evidence) -> Finding:
        made = list(dict.fromkeys(call.name for call in evidence.agent_calls if not call.refused))
        cited = [call.id for call in evidence.agent_calls if call.name in self.called]
        missing = [name for name in self.called if name not in made or is_redacted(name)]
        if not missing:
            return Finding(True, f"called {', '.join(self.called)}", cited, witnessed=True, actual=made)
        if sure := [name for name in missing if not _doubt_on([name], made, "calls", evidence)]:
            absent = list(filter(evidence.was_never_offered, sure))
            note = f"; the page never offered {', '.join(absent)}" if absent else ""
            if refused := next((call for call in evidence.agent_calls if call.name in sure), None):
                note += f"; {refused.id} never reached the tool: {refused.error}"
            code = "TOOL_NOT_OFFERED" if absent else "MISSING_CALL"
            subject = f"the page never offered {absent[0]}" if absent else f"{sure[0]} was never called"
            message = f"never called {', '.join(sure)}{note}"
            return Finding(False, message, cited, code=code, subject=subject, actual=made)
        doubt = _doubt_on(missing, made, "calls", evidence)
        return Finding(None, f"no call to {missing[0]} was seen, but {doubt}", cited, actual=made)


class CallCount(Check):
    """The agent called each tool this many times."""

    kind = "call_count"
    call_count: dict[Text, ExpectedCount] = Field(min_length=1)

    def grade(self, evidence: Evidence) -> Finding:
        made = [call.name for call in evidence.agent_calls]
        counts = {name: 0 if is_redacted(name) else made.count(name) for name in self.call_count}
        cited = [call.id for call in evidence.agent_calls if call.name in counts]
        unsettled = None
        for name, expected in self.call_count.items():
            # A refused call counts against a limit, but not towards a number that is required.
            ran = counts[name] - sum(call.refused and call.name == name for call in evidence.agent_calls)
            if ran >= 0 and matches(expected, counts[name]) and not matches(expected, ran):
                counts[name] = ran
            settled = settled_by(expected, counts[name])
            if not settled and (doubt := _doubt_on([name], made, "calls", evidence)):
                unsettled = unsettled or f"{name} was seen {counts[name]} times, but {doubt}"
            elif not matches(expected, counts[name]):
                message = explain(f"the number of calls to {name}", expected, counts[name])
                subject = f"the number of calls to {name} differs"
                return Finding(False, message, cited, subject=subject, witnessed=settled, actual=counts)
        message = unsettled or ", ".join(f"{name} × {count}" for name, count in counts.items())
        witnessed = all(settled_by(self.call_count[name], count) for name, count in counts.items())
        return Finding(None if unsettled else True, message, cited, witnessed=witnessed, actual=counts)


class MaxToolErrors(Check):
    """No more than this many of the agent's calls failed."""

    kind = "max_tool_errors"
    max_tool_errors: NonNegativeInt
    returned_errors: bool = True  # whether a result marked `isError` counts

    def grade(self, evidence: Evidence) -> Finding:
        failed, unsettled = [], []
        for call in evidence.agent_calls:
            if (status_of(call) if self.returned_errors else call.status) in ("error", "cancelled"):
                failed.append(call.id)
            elif call.status == "pending" and not (call.tool and call.tool.kind == "form"):
                unsettled.append(f"{call.id} never returned")
        message = f"{len(failed)} of the calls failed, of {self.max_tool_errors} allowed"
        if len(failed) > self.max_tool_errors:
            return Finding(
                False, message, failed, subject="too many calls failed", witnessed=True, actual=len(failed)
            )
        if len(failed) + len(unsettled) > self.max_tool_errors:
            message, in_doubt = f"{message}, but {unsettled[0]}", f"{message}, but"
            return Finding(None, message, failed, in_doubt=in_doubt, actual=len(failed))
        return Finding(True, message, failed, actual=len(failed))


class Discovered(Check):
    """Each of these tools was on offer at some time."""

    kind = "discovered"
    discovered: ToolNames

    def grade(self, evidence: Evidence) -> Finding:
        offered = [tool.name for tool in evidence.tools]
        missing = [name for name in self.discovered if name not in offered or is_redacted(name)]
        if not missing:
            return Finding(
                True, f"the page offered {', '.join(self.discovered)}", witnessed=True, actual=offered
            )
        if sure := [name for name in missing if not _doubt_on([name], offered, "tools", evidence)]:
            message = f"the page never offered {', '.join(sure)}"
            return Finding(False, message, [], subject=f"the page never offered {sure[0]}", actual=offered)
        doubt = _doubt_on(missing, offered, "tools", evidence)
        return Finding(None, f"{missing[0]} was not seen, but {doubt}", [], actual=offered)
