"""The one cause of a trial that did not pass, in words that hold none of its values."""

import re
from typing import NamedTuple

from replay.reports.trial_report import TrialReport
from replay.trial.noise import path_without_ids
from replay.verdicts import CheckResult

# What the agent did explains what became of the page and the answer. Other kinds come between.
_FIRST = ("never_called", "no_effect", "read_only", "trial", "calls", "called", "contract", "effects")
_LAST = ("dom", "python", "answer", "judge", "budget")
_RANKS = dict(zip(_FIRST, range(-len(_FIRST), 0), strict=True)) | {
    kind: at for at, kind in enumerate(_LAST, 1)
}
_ID = re.compile(r"\b([a-z]+):\d+\b")
_VALUE = re.compile(r"""(?:"(?:[^"\\]|\\.)*"?|(?<!\w)'[^']*'|(?<![\w#.-])-?\d+(?:[.,]\d+)*)""")
_STRUCTURE = re.compile(r"(?<=\s)[\[{].*")
_MOST_CHARACTERS = 200


class Cause(NamedTuple):
    words: str
    position: int  # of its check


def cause_of(trial: TrialReport) -> Cause:
    """Of the checks that gave the trial its verdict, the one nearest the root, whatever their order."""
    deciding = [at for at, check in enumerate(trial.checks) if check.verdict == trial.verdict]
    if not deciding:
        return Cause("nothing was checked", 0)
    position = min(deciding, key=lambda at: _RANKS.get(trial.checks[at].kind, 0))
    return Cause(in_words(trial.checks[position]), position)


def in_words(check: CheckResult) -> str:
    """Without a subject, as in an older report, those are alike whose messages differ only in their values."""
    if check.subject:
        return _without_values(check.subject) if check.verdict == "unknown" else check.subject
    message = _without_values(check.message.partition("; ")[0])
    return f"{check.kind}: {message}" if check.verdict == "fail" and check.kind != "trial" else message


def _without_values(message: str) -> str:
    text = _VALUE.sub("…", _ID.sub(r"\1", path_without_ids(message[: 10 * _MOST_CHARACTERS])))
    return _STRUCTURE.sub("…", text)[:_MOST_CHARACTERS]
