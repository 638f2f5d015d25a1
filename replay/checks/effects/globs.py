"""Effectprint's globs: anchored, blind to case, with `*` and `?` as the only special characters."""

import fnmatch
import functools
import re

from replay.cassette.placeholders import PLACEHOLDER, is_redacted, visible_parts
from replay.checks.truth import Truth

_ONLY_A_STAR_FITS = "\0" * 64


@functools.lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")), re.IGNORECASE)


def glob_matches(pattern: str, text: str) -> Truth:
    """None if it depends on a part of `text` that was redacted."""
    if not is_redacted(text):
        return _compiled(pattern).match(text) is not None
    if _compiled(pattern).match(PLACEHOLDER.sub(_ONLY_A_STAR_FITS, text)):
        return True
    fixed, visible = pattern.lower().split("*"), visible_parts(text.lower())
    return None if _agree(fixed[0], visible[0]) and _agree(fixed[-1][::-1], visible[-1][::-1]) else False


def _agree(pattern: str, text: str) -> bool:
    return all(wanted in ("?", found) for wanted, found in zip(pattern, text, strict=False))
