"""The `calls` check."""

from functools import cached_property

from replay.cassette.records import Gap, Json
from replay.checks.call_results import NoResult, result_of, status_of
from replay.checks.calls.expected import CallNode, ExpectedCall, flattened
from replay.checks.calls.search import CallSearch
from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.explaining import differing_field, explain
from replay.checks.finding import Finding
from replay.checks.matcher import matches, opened_for, shown
from replay.checks.suite_secrets import without_secrets
from replay.checks.truth import Truth, all_hold
from replay.trial.calls import NO_SUCH_TOOL, Call
from replay.verdicts import CheckError


class Calls(Check):
    """The agent's calls are these, in this order."""

    kind = "calls"
    calls: list[CallNode]
    extra_calls: bool = False

    @cached_property
    def singles(self) -> list[ExpectedCall]:
        return list(flattened(self.calls))

    def grade(self, evidence: Evidence) -> Finding:
        comparison = _Comparison(self, evidence)
        try:
            holds, message, calls = comparison.conclude()
        except CheckError as error:
            raise CheckError(
                str(error), [call.id for call in comparison.calls], comparison.actual()
            ) from None
        # A failure has been weighed against the gaps, and further calls cannot undo those that were found.
        witnessed = holds is False or self.extra_calls
        cited = [call.id for call in calls]
        return Finding(
            holds,
            message,
            cited,
            witnessed=witnessed,
            code=comparison.code,
            subject=comparison.subject,
            actual=comparison.actual(),
        )


_Conclusion = tuple[Truth, str, list[Call]]


class _Comparison:
    def __init__(self, check: Calls, evidence: Evidence) -> None:
        self.check, self.evidence, self.calls = check, evidence, evidence.agent_calls
        self.results: dict[Call, Json] = {}
        self.code = "UNEXPECTED_CALL"  # of its failure
        self.subject = ""
        self.doubts: list[tuple[ExpectedCall, Call]] = []

    def conclude(self) -> _Conclusion:
        check, calls = self.check, self.calls
        if doubt := self.evidence.misspelling(dict.fromkeys(single.name for single in check.singles)):
            return None, doubt, calls
        gaps = self.evidence.gaps("calls")
        inputs = [call.input for call in calls]
        search = CallSearch(inputs, self._surely_fits, check.extra_calls)
        matched = search.matches(check.calls)
        if matched and (check.extra_calls or not gaps):
            return True, self._summary(), calls
        if not matched and self.doubts:
            search = CallSearch(inputs, self._may_fit, check.extra_calls)
            if search.matches(check.calls):
                expected, call = self.doubts[0]
                return None, self._difference(expected, call), [call]
        return self._despite_gap(search, min(gaps, key=lambda gap: gap.at)) if gaps else self._failure(search)

    def _summary(self) -> str:
        if self.check.extra_calls:
            return "the expected calls were made"
        names = ", ".join(call.name for call in self.calls[:8]) + (", …" if self.calls[8:] else "")
        return f"called {names or 'no tool'}, as expected"

    def _despite_gap(self, search: CallSearch, gap: Gap) -> _Conclusion:
        """Fail only if no calls that the gap may hide could put the list right."""
        if not self.check.extra_calls:
            if search.reached < sum(call.started <= gap.at for call in self.calls):
                return self._failure(search)
            singles = self.check.singles
            for position, call in enumerate(self.calls):
                if position >= len(singles) or not any(self._may_fit(single, position) for single in singles):
                    self.subject = f"{call.name} was not expected"
                    return False, f"{call.id} {call.name} was not expected", [call]
        return None, f"calls may be missing: {self.evidence.blame(gap)}", self.calls

    def _failure(self, search: CallSearch) -> _Conclusion:
        holds, message, calls = self._first_fault(search)
        needed = [single.name for single in search.wanted if not single.optional]
        if (
            needed
            and self.code in ("MISSING_CALL", "UNEXPECTED_CALL")
            and all(map(self.evidence.was_never_offered, needed))
        ):
            self.code = "TOOL_NOT_OFFERED"
            self.subject = f"the page never offered {needed[0]}"
            message += f"; the page never offered {needed[0]}"
        return holds, message, calls

    def _first_fault(self, search: CallSearch) -> _Conclusion:
        if search.reached < len(self.calls) and not self.check.extra_calls:
            return self._wrong_call(self.calls[search.reached], search.wanted)
        self.code = "MISSING_CALL"
        missing = next((single for single in search.wanted if not single.optional), search.wanted[0])
        namesakes = [call for call in self.calls if call.name == missing.name]
        self.subject = (
            f"{missing.name} was {'called out of order, or too seldom' if namesakes else 'never called'}"
        )
        if self.check.extra_calls and namesakes:
            if fitting := [call for call in namesakes if self._fit(missing, call) is not False]:
                self.code = "WRONG_ORDER"
                return False, f"{_described(missing)} was called out of order, or too few times", fitting
            return False, self._difference(missing, namesakes[-1]), namesakes
        if self.check.extra_calls or not self.calls:
            return False, f"{_described(missing)} was never called", self.calls
        return (
            False,
            f"expected {_described(missing)} after {self.calls[-1].id}, the last call",
            self.calls[-1:],
        )

    def _wrong_call(self, call: Call, wanted: list[ExpectedCall]) -> _Conclusion:
        for single in wanted:
            if single.name == call.name and self._fit(single, call) is False:
                return False, self._difference(single, call), [call]
        self.subject = self._why_unwanted(call, wanted)
        if names := list(dict.fromkeys(single.name for single in wanted))[:5]:
            return False, f"{call.id} is {call.name}, expected {' or '.join(names)}", [call]
        return False, f"{call.id} {call.name} was not expected", [call]

    def _why_unwanted(self, call: Call, wanted: list[ExpectedCall]) -> str:
        if all(single.name != call.name for single in self.check.singles):
            return f"{call.name} was not expected"
        made = {each.name for each in self.calls}
        skipped = [single.name for single in wanted if not single.optional and single.name not in made]
        return (
            f"{skipped[0]} was never called"
            if skipped
            else f"{call.name} was called out of order, or too often"
        )

    def _surely_fits(self, expected: ExpectedCall, position: int) -> bool:
        truth = self._fit(expected, self.calls[position])
        if truth is None:
            self.doubts.append((expected, self.calls[position]))
        return truth is True

    def _may_fit(self, expected: ExpectedCall, position: int) -> bool:
        return self._fit(expected, self.calls[position]) is not False

    def _fit(self, expected: ExpectedCall, call: Call) -> Truth:
        if _never_ran(expected, call):
            return False
        truth = matches(expected.name, call.name)
        if truth is not False and expected.input is not None:
            truth = all_hold((truth, matches(expected.input, call.input)))
        if truth is not False and expected.status:
            truth = all_hold((truth, self._status_fits(expected, call)))
        if truth is not False and expected.given("output"):
            truth = all_hold((truth, self._output_fits(expected, call)))
        return truth

    def _status_fits(self, expected: ExpectedCall, call: Call) -> Truth:
        if call.status == "pending" and self.evidence.gaps("calls", start=call.started):
            return None
        return status_of(call) == expected.status

    def _output_fits(self, expected: ExpectedCall, call: Call) -> Truth:
        if call not in self.results:
            self.results[call] = result_of(call, self.evidence)
        result = self.results[call]
        if isinstance(result, NoResult):
            return None if result is NoResult.NOT_RECORDED else False
        return matches(expected.output, opened_for(expected.output, result))

    def _difference(self, expected: ExpectedCall, call: Call) -> str:
        truth, self.code = self._fit(expected, call), "WRONG_RESULT"
        if not matches(expected.name, call.name):
            detail = self._explain(call, "name", expected.name, call.name)
        elif _never_ran(expected, call):
            self.code = "TOOL_NOT_OFFERED" if call.error == NO_SUCH_TOOL else "WRONG_INPUT"
            self.subject = f"a call to {call.name} never reached the tool"
            detail = f"it never reached the tool: {call.error}"
        elif expected.input is not None and matches(expected.input, call.input) is truth:
            self.code = "WRONG_INPUT"
            detail = self._explain(call, "input", expected.input, call.input)
        elif truth is None and call.status == "pending":
            detail = "its result is not in the recording"
        elif expected.status and self._status_fits(expected, call) is truth:
            detail = self._explain(call, "status", expected.status, status_of(call))
        elif isinstance(self.results[call], NoResult):
            self.subject = f"{call.name} never returned"
            detail = f"it never returned, expected {shown(without_secrets(expected.output))}"
        else:
            detail = self._explain(
                call, "output", expected.output, opened_for(expected.output, self.results[call])
            )
        return f"{call.id} {call.name}: {detail}"

    def _explain(self, call: Call, part: str, expected: Json, actual: Json) -> str:
        self.subject = f"{call.name}: {differing_field(part, expected, actual)} differs"
        return explain(part, expected, actual)

    def actual(self) -> list[Json]:
        """The calls, each with its result if that was compared."""
        listed = []
        for call in self.calls:
            entry = {"id": call.id, "name": call.name, "input": call.input, "status": status_of(call)}
            if call in self.results and not isinstance(self.results[call], NoResult):
                entry["output"] = self.results[call]
            listed.append(entry)
        return listed


def _never_ran(expected: ExpectedCall, call: Call) -> bool:
    """A refused call is no call made, unless the case expects the error."""
    return call.refused and expected.status != "error"


def _described(expected: ExpectedCall) -> str:
    return (
        expected.name
        if expected.input is None
        else f"{expected.name} with {shown(without_secrets(expected.input))}"
    )
