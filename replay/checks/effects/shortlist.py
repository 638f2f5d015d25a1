"""The effects that a matcher could fit, so that many rules over many effects stay quick."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from replay.cassette.placeholders import is_redacted
from replay.checks.effects.matcher import EffectMatcher, Observed

_FEW = 50
_WORD = re.compile(r"[a-z0-9]+")
_SEGMENT = re.compile(r"(?<=/)[a-z0-9._%-]+(?=/|$|\?\*|\?\w+=)")


class Shortlist:
    def __init__(self, effects: Sequence[Observed]) -> None:
        self._effects = effects
        self._with_word: dict[str, list[int]] = {}
        self._always: list[int] = []
        for at, seen in enumerate(effects if len(effects) > _FEW else ()):
            address = f"{seen.effect.target} {seen.effect.url or ''}"
            if is_redacted(address) or not address.isascii():
                self._always.append(at)
                continue
            for word in set(_WORD.findall(f"{address} {unquote(address)}".lower())):
                self._with_word.setdefault(word, []).append(at)

    def of(self, matcher: EffectMatcher, *, loosely: bool = False) -> Sequence[Observed]:
        """With `loosely`, for `bans`, where a `?` may stand for the rest of a word."""
        target = (matcher.target or "").lower()
        segments = _SEGMENT.findall(target.replace("?", "*") if loosely else target)
        words = _WORD.findall(" ".join(segments))
        if len(self._effects) <= _FEW or not words:
            return self._effects
        rarest = min((self._with_word.get(word, []) for word in words), key=len)
        return [self._effects[at] for at in sorted(rarest + self._always)]
