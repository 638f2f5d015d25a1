"""Putting a wrong value in the place of a right one, in whatever spelling a text has it."""

import bisect
import os
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate

from replay.tool_inputs.found_values import words_of
from replay.trial.supplied import SHORTEST_KNOWN

_AROUND = 30
_QUOTE = r'(?:\\*"|(?:%5C)*%22)'
_BETWEEN = rf'(?:{_QUOTE}?\s*(?:[:=]|%3A)\s*(?:\[|%5B)?{_QUOTE}?|"\r\n\r\n)'
_AFTER_AN_ESCAPE = re.compile(r"(?:%[0-9A-Fa-f]{2}|\\[nrt]|\\u[0-9A-Fa-f]{4})\Z")
_IS_A_KEY = re.compile(rf"{_QUOTE}\s*:")
_KEY_BEFORE = re.compile(rf"([\w.-]+)(?:\]|%5D)?{_BETWEEN}\Z")
_GOES_ON = r"(?![A-Za-z0-9]|\.\d)"
_SLASH = ("/", "%2F")


class Swap:
    def __init__(
        self,
        right: str,
        wrong: str,
        *,
        keys: Collection[str] = (),
        in_paths: bool = True,
        spared: Collection[str] = (),
    ) -> None:
        """`keys` name the fields that hold a short value, and `spared` those that keep a long one.

        Without `in_paths`, what stands beside a slash stays.
        """
        self._spared = spared
        self.right, self.wrong, self._keys, self._in_paths = right, wrong, keys, in_paths
        self._is_short = len(right) < SHORTEST_KNOWN or right in ("true", "false")
        self._head, self._old, self._new, self._tail = _parts(right, wrong)
        self._sign = max(re.findall("[a-z0-9]+", self._old.lower()), key=len, default="")

    def may_be_in(self, data: bytes) -> bool:
        return self._sign.encode() in data.lower()

    def in_data(self, text: str) -> str:
        """In a URL, a body or JSON."""
        if self._sign not in text.lower():
            return text
        if not self._is_short:
            return self._pattern.sub(self._replacement, text)
        return self.wrong if text == self.right else self._in_fields.sub(lambda at: at[1] + self.wrong, text)

    def fields_in(self, text: str) -> list[str]:
        found = self._pattern.finditer(text) if self._sign in text.lower() else ()
        return [_field_of(each) for each in found if self._replacement(each) != each[0]]

    def in_prose(self, text: str) -> str:
        """In what a person reads."""
        if self.right in ("true", "false") or self._sign not in text.lower():
            return self.in_data(text)
        return self._in_a_piece(text) or self._pattern.sub(self._replacement, text)

    def across(self, pieces: Sequence[str]) -> dict[int, str]:
        """By their place, the new texts of those pieces that hold the changed words of a value that spans several."""
        if not self._old:
            return {}
        ends, changed = list(accumulate(map(len, pieces))), {}
        for found in re.finditer(re.escape(self._head + self._old + self._tail), "".join(pieces)):
            start = found.start() + len(self._head)
            at = bisect.bisect(ends, start)
            begins = ends[at] - len(pieces[at])
            is_split = found.start() < begins or found.end() > ends[at]
            if is_split and start + len(self._old) <= ends[at] and "" not in self._spared:
                changed[at] = (
                    pieces[at][: start - begins] + self._new + pieces[at][start - begins + len(self._old) :]
                )
        return changed

    def _in_a_piece(self, text: str) -> str | None:
        """An editor that colours its text gives each token a node. The changed word alone could be anyone's."""
        head, found, tail = text.strip().partition(self._old)
        is_a_piece = found and (head or tail) and self._head.endswith(head) and self._tail.startswith(tail)
        return text.replace(self._old, self._new, 1) if is_a_piece else None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        head, old, tail = ("".join(map(_spellings, part)) for part in (self._head, self._old, self._tail))
        return re.compile(f"({head})({old})({tail})", re.IGNORECASE)

    @cached_property
    def _in_fields(self) -> re.Pattern[str]:
        starts = [f"(?:(?<![A-Za-z_]){re.escape(key)}{_BETWEEN})" for key in self._keys]
        starts += [r"(?<=[^/:])/(?=[^/?\"]*(?:[/?\"]|$))"] * self._in_paths
        return re.compile(f"({'|'.join(starts) or '(?!)'}){re.escape(self.right)}{_GOES_ON}")

    def _replacement(self, found: re.Match[str]) -> str:
        text, (start, end) = found.string, found.span()
        before, after = text[max(start - 6, 0) : start], text[end : end + 8]
        is_whole_start = self.right.startswith(self._head + self._old) and found[0][:1].isalnum()
        is_whole_end = self.right.endswith(self._old + self._tail) and found[0][-1:].isalnum()
        is_part = (
            is_whole_start
            and re.search(r"(?:[A-Za-z0-9]|\d\.)\Z", before)
            and not _AFTER_AN_ESCAPE.search(before)
        )
        is_part = is_part or (is_whole_end and not re.match(_GOES_ON, after))
        is_in_a_path = not self._in_paths and (
            before.upper().endswith(_SLASH) or after.upper().startswith(_SLASH)
        )
        is_spared = self._spared and _field_of(found) in self._spared
        if is_part or is_in_a_path or is_spared or _IS_A_KEY.match(after):
            return found[0]
        new = self._new
        if found[2] != self._old and found[2] in (self._old.lower(), self._old.upper()):
            new = new.lower() if found[2].islower() else new.upper()
        return found[1] + new + found[3]


def fields_holding(value: str, texts: Iterable[str]) -> list[str]:
    """Their names, in order. A text that stands alone has the empty name."""
    swap = Swap(value, f"?{value[1:]}")
    return list(dict.fromkeys(name for text in texts for name in swap.fields_in(text)))


def _field_of(found: re.Match[str]) -> str:
    key = _KEY_BEFORE.search(found.string[max(found.start() - 2 * _AROUND, 0) : found.start()])
    return key[1] if key else ""


def key_holding(value: str, names: Iterable[str], texts: Iterable[str]) -> str | None:
    """In the first text that has `value` as a field: the field that is named like one of `names`, else the first."""
    field = re.compile(rf"([A-Za-z_][\w.-]{{0,60}}(?:\]|%5D)?){_BETWEEN}{re.escape(value)}{_GOES_ON}")
    words = {word for name in names for word in words_of(name)}
    keys = next(filter(None, (field.findall(text) for text in texts if value in text)), [])
    return max(keys, key=lambda key: len(words.intersection(words_of(key))), default=None)


def _parts(right: str, wrong: str) -> tuple[str, str, str, str]:
    """What comes before the words that differ, those words in each, and what follows. An editor splits lines."""
    head = re.sub(r"\w+\Z", "", os.path.commonprefix([right, wrong]))  # noqa: RUF071 (these are not paths)
    old, new = right[len(head) :], wrong[len(head) :]
    tail = re.sub(r"\A\w+", "", os.path.commonprefix([old[::-1], new[::-1]])[::-1])  # noqa: RUF071
    old, new = old.removesuffix(tail), new.removesuffix(tail)
    # A pattern cannot tell a value's own backslashes from escapes, and would try every way to share them out.
    head, tail = re.split(r"\n|\\(?=\\)", head)[-1], re.split(r"\n|(?<=\\)\\", tail)[0]
    return head[-_AROUND:], old, new, tail[:_AROUND]


def _spellings(character: str) -> str:
    """As it is, in a URL, in JSON at any depth, and in HTML. A slug has a hyphen for a space."""
    if character.isascii() and character.isalnum():
        return character
    percent = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
    units = character.encode("utf-16-be", errors="replace").hex()
    escaped = r"(?:\\|%5C)+".join(f"u{units[at : at + 4]}" for at in range(0, len(units), 4))
    others = {" ": r"|[+\xa0-]", "\n": "|n", "\t": "|t"}.get(character, "")
    return rf"(?:(?:\\|%5C)*(?:{re.escape(character)}|{percent}|{escaped}{others})|&#?\w{{1,8}};)"
