"""What good runs show to vary. Each is compared with A, so a spot in A names the same thing in all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from replay.cassette.records import Json
from replay.diff.findings import Finding, Leeway
from replay.diff.run import Run
from replay.diff.values import ABSENT, LOST, Mismatch, is_number
from replay.trial.noise import differ_in_digits, varies_so

_VARIES = "varies among the good runs"
ONLY_A = "only A differs from the further good runs"


class _Seen(NamedTuple):
    run: Run
    value: Json

    @property
    def plain(self) -> Json:
        return self.run.noise.skeleton(self.value) if isinstance(self.value, str) else self.value


class Variation:
    def __init__(self, a: Run) -> None:
        self._a, self._runs = a, 0
        self._seen: defaultdict[tuple[object, ...], list[_Seen]] = defaultdict(list)

    def learn(self, good: Run, findings: Iterable[Finding]) -> None:
        self._runs += 1
        for finding in findings:
            what = finding.what
            if (
                finding.spot
                and isinstance(what, Mismatch)
                and what.b is not LOST
                and what.excuse != "unknown"
            ):
                self._seen[finding.spot].append(_Seen(good, what.b))

    def __bool__(self) -> bool:
        """Whether there are any further runs."""
        return self._runs > 0

    def is_reworded(self, spot: tuple[object, ...], text: str) -> bool:
        """Whether a good run has other words where A has `text`."""
        return any(not differ_in_digits(text, str(each.value)) for each in self._seen.get(spot, ()))

    def excuse(self, finding: Finding, b: Run) -> str:
        """Why it is no difference. Empty if it is one."""
        what = finding.what
        if finding.leeway is Leeway.NONE or isinstance(what, str) or LOST in (what.a, what.b):
            return ""
        if not (others := self._seen.get(finding.spot)):
            return ""
        old, new = _Seen(self._a, what.a), _Seen(b, what.b)
        equal = {each.run for each in others if _identical(each.plain, new.plain)}
        if len(equal) == self._runs > 1:
            # A may be the run that went wrong.
            return ONLY_A if finding.incidental else ""
        return _VARIES if equal or _fits([old, *others], new, finding.leeway) else ""


def _identical(a: Json, b: Json) -> bool:
    return type(a) is type(b) and a == b


def _fits(good: Sequence[_Seen], new: _Seen, leeway: Leeway) -> bool:
    if leeway is Leeway.SEEN or new.value is ABSENT:
        return False
    alike = [each for each in good if type(each.value) is type(new.value)]
    if is_number(new.value):
        return sum(is_number(each.value) for each in good) > 1
    if not isinstance(new.value, str):
        return bool(alike) and isinstance(new.value, dict | list) and any(e.value is ABSENT for e in good)
    if not alike[1:]:
        return False
    # However much else varies, what the agent supplied must still be there.
    if any(
        value not in new.value and any(value in each.value for each in alike if value in each.run.supplied)
        for value in new.run.supplied
    ):
        return False
    return varies_so([each.plain for each in alike], new.plain, only_ids=leeway is Leeway.IDS)
