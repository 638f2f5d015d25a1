"""Checks on the use of tools, whatever the order: `called`, `call_count`, `max_tool_errors` and `discovered`."""

from collections.abc import Iterable

from pydantic import Field, NonNegativeInt

from replay.cassette.records import Json, Subject
from replay.checks.call_results import status_of
from replay.checks.check import Check
from replay.checks.matcher import ExpectedCount, explain, is_constraint, matches
from replay.checks.strict_model import Text
from replay.checks.tool_names import ToolNames, misspelling
from replay.trial.trial import Trial
from replay.verdicts import CheckResult, describe_gap


def _doubt_on(names: list[str], seen: Iterable[str], subject: Subject, trial: Trial) -> str | None:
    """Why the recording may hold more of `names` than it shows."""
    if gaps := trial.gaps(subject):
        return describe_gap(gaps[0])
    if any(matches(name, other) is None for other in seen for name in names):
        return "a tool's name is redacted"
    return misspelling(names, trial)


class Called(Check):
    """The agent called each of these tools. A failed call counts."""

    kind = "called"
    called: ToolNames

    def grade(self, trial: Trial) -> CheckResult:
        made = list(dict.fromkeys(call.name for call in trial.agent_calls))
        evidence = [call.id for call in trial.agent_calls if call.name in self.called]
        missing = [name for name in self.called if name not in made]
        if not missing:
            return CheckResult("pass", f"called {', '.join(self.called)}", evidence, actual=made)
        if sure := [name for name in missing if not _doubt_on([name], made, "calls", trial)]:
            return CheckResult("fail", f"never called {', '.join(sure)}", evidence, actual=made)
        doubt = _doubt_on(missing, made, "calls", trial)
        return CheckResult("unknown", f"no call to {missing[0]} was seen, but {doubt}", evidence, actual=made)


class CallCount(Check):
    """The agent called each tool this many times."""

    kind = "call_count"
    call_count: dict[Text, ExpectedCount] = Field(min_length=1)

    def grade(self, trial: Trial) -> CheckResult:
        made = [call.name for call in trial.agent_calls]
        counts = {name: made.count(name) for name in self.call_count}
        evidence = [call.id for call in trial.agent_calls if call.name in counts]
        unsettled = None
        for name, expected in self.call_count.items():
            holds, doubt = matches(expected, counts[name]), _doubt_on([name], made, "calls", trial)
            # Calls that were missed can only raise the count.
            if not holds and (not doubt or _too_many(expected, counts[name])):
                message = explain(f"the number of calls to {name}", expected, counts[name])
                return CheckResult("fail", message, evidence, actual=counts)
            if doubt and not (holds and is_constraint(expected) and expected.keys() <= {"$gt", "$gte"}):
                unsettled = unsettled or f"{name} was seen {counts[name]} times, but {doubt}"
        message = unsettled or ", ".join(f"{name} × {count}" for name, count in counts.items())
        return CheckResult("unknown" if unsettled else "pass", message, evidence, actual=counts)


def _too_many(expected: Json, count: int) -> bool:
    if not is_constraint(expected):
        return bool(count > expected)
    return any(not matches({name: expected[name]}, count) for name in ("$lt", "$lte") if name in expected)


class MaxToolErrors(Check):
    """No more than this many of the agent's calls failed."""

    kind = "max_tool_errors"
    max_tool_errors: NonNegativeInt
    returned_errors: bool = True  # whether a result marked `isError` counts

    def grade(self, trial: Trial) -> CheckResult:
        failed, unsettled = [], []
        for call in trial.agent_calls:
            if (status_of(call) if self.returned_errors else call.status) in ("error", "cancelled"):
                failed.append(call.id)
            elif call.status == "pending" and not (call.tool and call.tool.kind == "form"):
                unsettled.append(f"{call.id} never returned")
        message = f"{len(failed)} of the calls failed, of {self.max_tool_errors} allowed"
        if len(failed) > self.max_tool_errors:
            return CheckResult("fail", message, failed, actual=len(failed))
        doubts = [describe_gap(gap) for gap in trial.gaps("calls")]
        if len(failed) + len(unsettled) > self.max_tool_errors:
            doubts += unsettled
        if doubts:
            return CheckResult("unknown", f"{message}, but {doubts[0]}", failed, actual=len(failed))
        return CheckResult("pass", message, failed, actual=len(failed))


class Discovered(Check):
    """Each of these tools was on offer at some time."""

    kind = "discovered"
    discovered: ToolNames

    def grade(self, trial: Trial) -> CheckResult:
        offered = [tool.name for tool in trial.tools]
        missing = [name for name in self.discovered if name not in offered]
        if not missing:
            return CheckResult("pass", f"the page offered {', '.join(self.discovered)}", [], actual=offered)
        if sure := [name for name in missing if not _doubt_on([name], offered, "tools", trial)]:
            return CheckResult("fail", f"the page never offered {', '.join(sure)}", [], actual=offered)
        doubt = _doubt_on(missing, offered, "tools", trial)
        return CheckResult("unknown", f"{missing[0]} was not seen, but {doubt}", [], actual=offered)
