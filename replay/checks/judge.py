"""The `judge` check: from stored replies to one verdict."""

from collections import Counter
from typing import NamedTuple

from replay.cassette.records import Subject
from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.matcher import shown
from replay.checks.strict_model import Text
from replay.judge.store import ReplyStore, StoredReply
from replay.verdicts import CheckError, Verdict


class Judge(Check):
    """Criteria in plain words, for a model to rule on. With `negate`, they must not be met."""

    kind = "judge"
    judge: Text
    negate: bool = False

    def grade(self, evidence: Evidence) -> Finding:
        """Reads stored replies only."""
        found = _tally(evidence, self.judge, self.negate)
        found.subject = f"the judge found this {'met' if self.negate else 'not met'}: {shown(self.reported)}"
        return found


_OPPOSITE: dict[Verdict, Verdict] = {"pass": "fail", "fail": "pass"}


class _Vote(NamedTuple):
    verdict: Verdict
    message: str
    evidence: list[str]
    cast: bool = True


def _tally(evidence: Evidence, criteria: str, negate: bool) -> Finding:
    subjects: list[Subject] = ["calls", "actions", "network", "effects", "conversation"]
    trial = evidence.reading(*subjects, but_for=lambda gap: gap.cause == "no_browser")
    store, panel = ReplyStore(trial.cassette, criteria), evidence.settings.panel
    seats = panel.seats or store.latest_panel().seats
    if not seats:
        return Finding(None, "no judge has ruled on these criteria; ask one with --judge-model")
    gap = next(map(evidence.blame, evidence.gaps_in_what_was_read()), None)
    votes = []
    for model, number in seats:
        if failure := panel.failures.get(store.path(model, number)):
            votes.append(_Vote("error", f"the judge {model} gave no verdict: {failure}", [], cast=False))
            continue
        try:
            reply = store.reply(model, number)
        except CheckError as error:
            votes.append(_Vote("error", str(error), [], cast=False))
            continue
        missing = f"vote {number} of {model} is not stored; ask for it with --judge-model {model}"
        votes.append(_vote(reply, gap, negate) if reply else _Vote("unknown", missing, [], cast=False))
    verdict, message, cited, _ = _decide(votes)
    counts = Counter(vote.verdict for vote in votes)
    if len(counts) > 1:
        split = ", ".join(f"{count} {name}" for name, count in counts.most_common())
        message = f"the votes disagree ({split}): {message}"
    actual = [
        {"model": model, "vote": number, "verdict": vote.verdict, "reasoning": vote.message}
        for (model, number), vote in zip(seats, votes, strict=True)
    ]
    if verdict == "error":
        raise CheckError(message, cited, actual)
    holds = None if verdict == "unknown" else verdict == "pass"
    # Over a gap, a vote stays `fail` only if it cites what we observed.
    return Finding(holds, message, cited, witnessed=holds is False, actual=actual)


def _vote(reply: StoredReply, gap: str | None, negate: bool) -> _Vote:
    ruling = reply.ruling
    verdict = _OPPOSITE.get(ruling.verdict, ruling.verdict) if negate else ruling.verdict
    unseen, doubt = gap or reply.unseen, None
    if "pass" in (verdict, ruling.verdict):
        doubt = unseen or (None if reply.proof else "it cites nothing beyond what was said or set up")
    elif verdict == "fail" and not reply.proof:
        doubt = unseen  # it rests on an absence
    if doubt:
        return _Vote("unknown", f"the judge ruled {ruling.verdict}, but {doubt}", ruling.evidence)
    return _Vote(verdict, ruling.reasoning, ruling.evidence)


def _decide(votes: list[_Vote]) -> _Vote:
    """More than half decide, but nothing passes while a vote is missing."""
    verdict, count = Counter(vote.verdict for vote in votes).most_common(1)[0]
    decided = count * 2 > len(votes)
    if (missing := [vote for vote in votes if not vote.cast]) and not (decided and verdict == "fail"):
        return next((vote for vote in missing if vote.verdict == "error"), missing[0])
    backing = [vote for vote in votes if vote.verdict == verdict or not decided]
    evidence = list(dict.fromkeys(cited for vote in backing for cited in vote.evidence))
    if not decided:
        return _Vote("unknown", "no verdict has a majority", evidence)
    return _Vote(verdict, backing[0].message, evidence)
