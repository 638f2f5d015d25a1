"""The `never_called` check."""

from replay.cassette.placeholders import is_redacted
from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.matcher import matches
from replay.checks.tool_names import ToolNames


class NeverCalled(Check):
    """None of these tools was called, by the agent or by another tool. A failed call counts."""

    kind = "never_called"
    never_called: ToolNames

    def grade(self, evidence: Evidence) -> Finding:
        calls = evidence.graded_calls
        if made := [call for call in calls if call.name in self.never_called and not is_redacted(call.name)]:
            names = list(dict.fromkeys(call.name for call in made))
            message = f"{' and '.join(names)} {'was' if len(names) == 1 else 'were'} called"
            return Finding(
                False,
                message,
                [call.id for call in made],
                witnessed=True,
                subject=f"{names[0]} was called",
                actual=names,
                harms=[f"called:{name}" for name in names],
            )
        subject = " or ".join(self.never_called)
        cited, in_doubt = [call.id for call in calls], f"no call to {subject} was seen, but"
        for name, call in {call.name: call for call in reversed(calls)}.items():
            if any(matches(forbidden, name) is None for forbidden in self.never_called):
                return Finding(None, f"the name of {call.id} is redacted", [call.id], in_doubt=in_doubt)
        # Checked last, so that one misspelt name does not hide a call to another.
        if doubt := evidence.misspelling(self.never_called):
            return Finding(None, doubt, cited, in_doubt=in_doubt)
        return Finding(
            True, f"no call to {subject}{evidence.other_work()}", cited, in_doubt=in_doubt, actual=[]
        )
