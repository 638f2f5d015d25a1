"""What the site answered to a write, where its status would be the same had it refused."""

import bisect
from collections.abc import Sequence

from replay.baseline.loosening import ANY
from replay.baseline.writes import NAME, Write
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import is_object

_FLAGS = ("success", "ok", "status", "result", "error", "errors")
_MOST_FIELDS = 3
_DEEPEST = 2


def expected_response(writes: Sequence[Write]) -> dict[str, Json]:
    """Empty if there is nothing to hold it to. The data in it is the site's to change."""
    if not all(map(_is_only_told_in_the_body, writes)):
        return {}
    answers = [write.effect.answer for write in writes]
    if not all(map(is_object, answers)):
        return {}
    if writes[0].effect.contents and writes[0].effect.contents.operations:
        return _signs(answers, depth=0)
    flags = _signs(answers, depth=_DEEPEST, only_flags=True)
    news = [key for key in _shared(answers) if key not in writes[0].keys] or _shared(answers)
    return flags or dict.fromkeys(news[:_MOST_FIELDS], ANY)


def _is_only_told_in_the_body(write: Write) -> bool:
    """An answer is often lost when the page moves on, so none is asked for then."""
    effect, loads = write.effect, write.run.loads
    at = bisect.bisect(loads, effect.at)
    moves_on = at < len(loads) and loads[at] < write.run.next_move(effect.at)
    is_plain = effect.request is not None and effect.request.status == 200 and effect.method == "POST"
    return is_plain and effect.source in ("fetch", "xhr") and not moves_on


def _shared(answers: Sequence[Json]) -> list[str]:
    named = (key for key in answers[0] if not is_redacted(key) and not key.startswith("$"))
    return [key for key in named if all(key in each for each in answers)]


def _signs(answers: Sequence[Json], depth: int, *, only_flags: bool = False) -> dict[str, Json]:
    signs: dict[str, Json] = {}
    for key in _shared(answers):
        first, *others = values = [each[key] for each in answers]
        is_flag = key.lower() in _FLAGS or key.lower().endswith("errors")
        is_plain = isinstance(first, bool) or first in (None, "", [], 0, 1, 200) or NAME.fullmatch(str(first))
        if is_flag and is_plain and all(each == first for each in others):
            signs[key] = first
        elif not only_flags and key != "extensions" and all(isinstance(each, dict) for each in values):
            # A mutation that was refused has null for its result.
            signs[key] = _signs(values, depth + 1, only_flags=depth >= _DEEPEST)
        elif not only_flags and depth == 1 and all(each is True for each in values):
            signs[key] = True
    return signs
