"""The work is right, and the answer is missing or wrong."""

import json
import re
from collections.abc import Iterator
from functools import partial

from replay.baseline.loosening import escaped
from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import Json
from replay.mutation.edits import conversation
from replay.mutation.edits.swap import Swap
from replay.mutation.faults.near_misses import other_text
from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original

_WRONG_FACT = "the answer has a wrong fact"
_WITH_A_DIGIT = re.compile(r"[^\W_]*\d(?:[\w.,:/-]*[^\W_])?")
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ][^\W\d_]{2,}\b(?: [A-ZÀ-Þ][^\W\d_]+\b)*")
_MOST_FACTS = 5


def mutants(original: Original) -> Iterator[Mutant | Untried]:
    if not (answer := (original.trial.answer or "").strip()):
        return
    facts = _facts(original, answer)
    shared = [fact for fact in facts if all(fact in (peer.trial.answer or "") for peer in original.peers)]
    remedies: list[Json] = [{"answer": {"$contains": fact}} for fact in shared]
    silent = partial(conversation.answer, text="")
    yield Mutant(
        original,
        "the answer is missing",
        "it says nothing",
        silent,
        [*remedies, {"answer": {"$pattern": r"\S"}}],
    )
    for fact, remedy in list(zip(shared, remedies, strict=True))[:_MOST_FACTS]:
        if (wrong := other_text(fact)) and (told := Swap(fact, wrong).in_prose(answer)) != answer:
            name, example = f'{_WRONG_FACT} in place of "{fact}"', f'it says "{wrong}"'
            whole = {"answer": {"$pattern": rf"(?<![\d.]){escaped(fact)}(?!\.?\d)"}}
            yield Mutant(original, name, example, partial(conversation.answer, text=told), [remedy, whole])
    if not shared:
        yield Untried(_WRONG_FACT, "the good runs' answers share no number or name that the site gave")


def _facts(original: Original, answer: str) -> list[str]:
    """Its numbers and codes; then the names in it that the site or the agent's own values have too."""
    answer = PLACEHOLDER.sub(" ", answer)
    results = json.dumps([call.output for call in original.calls], ensure_ascii=False)
    known = " ".join([results, *original.lines, *original.run.values])
    names = [
        found[0]
        for found in _CAPITALISED.finditer(answer)
        # One word may have its capital only because a sentence starts with it.
        if found[0] in known
        and (" " in found[0] or " " not in answer or re.search(r"[\w,] \Z", answer[: found.start()]))
    ]
    return list(dict.fromkeys([*_WITH_A_DIGIT.findall(answer), *names]))
