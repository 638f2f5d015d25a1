"""Secrets that the words before them give away: in a prompt, a log line, a socket's frame or a page."""

import re
from collections.abc import Iterator, Sequence

from replay.cassette.redaction.looks import is_common, is_mixed, is_no_secret, is_noise, is_uuid, looks_random
from replay.cassette.redaction.names import PASSWORD_WORDS, Secrecy, secrecy_of, secrecy_under

_LAST_WORDS = re.compile(r"(?:[A-Za-z0-9-]+ ){0,2}[\w-]+$")
# What "the password is …" goes on with when it gives none.
_PREDICATE = re.compile(
    r"(?i)\w+(?:ed|ing|ly|ble|ive|ent|ect|lid|own|ten|en|ous|ary)$|\w{1,5}$"
    r"|(?:always|unsafe|secure|strong|missing|within|inside|behind|either|before|another|already|available)$"
)
_SYMBOL = re.compile(r"[!@#$%^&*+=?~_]")
_OFFERS_A_SECRET = re.compile(
    r"(?i)\b(?:(?:access|api|auth|bearer|bot|personal|private|secret|new|your|generated) (?:token|key|secret)"
    r"|(?:client|app|signing|webhook) secret|(?:app|application|temporary|new) password|(?:recovery|backup) codes?)s?\b"
)
_STANDS_ALONE = re.compile(r"\s*([\w.+/=-]{16,})\s*")
_NODES_BETWEEN = 4
_COMMAND = re.compile(r"(?i)(?:^|[\n\"])auth$")  # a frame that starts so goes on with its credential
_VERB = re.compile(r"\b[Pp]ass$")
_ARGUMENT = re.compile(r"[a-z_]+=[\w.]*|[a-z]+(?:_[a-z]+)+")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+")
# After these, the next word may as well begin something else.
_LOOSE_JOINT = re.compile(r"\n| - | for .*:")
_VALUE_BEFORE = re.compile(rb"""(?<!\S)["'`]?([^\s"'`<>\\]{4,200}?)\\?["'`]?\Z""")
_NAME_AFTER = re.compile(rb"[A-Za-z2-]+(?: [A-Za-z-]+){0,2}")
# What stands between a value and the name that follows it.
LEADS_TO_A_NAME = [
    f" {joint} {owner} ".encode() for joint in ("as", "is", "into") for owner in ("the", "my", "your")
]
_SHORT_CODE = re.compile(r"\s*(\d{6,8}|\d{3,4}[ -]\d{3,4})\s*")
_LABEL_END = re.compile(r"(?: is)?[\s:]*$")
# What leads to a password by convention, in lower case, and the pattern of what follows.
_AFTER_A_USER = re.compile(rb"""\\?["']?[\w.@-]+:(?!\$)([^\s"'\\]{4,200}+)""")
_AFTER_A_WORD = re.compile(
    rb"""(?: ?[:=]|\xef\xbc\x9a| \w{1,6}(?= )) ?\\?["'`]?([!#-&(-+\--;=?-\[^_a-~]{6,200}+)"""
)
CONVENTIONS = {
    **dict.fromkeys((b" -u ", b" --user "), _AFTER_A_USER),
    **{each.encode().lower(): _AFTER_A_WORD for word in PASSWORD_WORDS for each in (word, word.capitalize())},
}


def by_convention(data: bytes, start: int, end: int) -> re.Match[bytes] | None:
    """As in `curl -u ada:…` and "Passwort: …"."""
    pattern = CONVENTIONS[data[start:end].lower()]
    if not (found := pattern.match(data, end)) or is_no_secret(value := found[1].decode(errors="replace")):
        return None
    if pattern is _AFTER_A_USER:  # for other commands, it is a user and a group
        return found if b"curl " in data[max(0, start - 400) : start + 1] else None
    return found if any(map(str.isdigit, value)) and (is_mixed(value) or is_noise(value)) else None


def secrecy_in_prose(lead: str, named: Secrecy | None, value: str) -> Secrecy | None:
    """`named` is that of the last word alone, but "API key" takes two."""
    if _COMMAND.search(lead):
        return Secrecy.TOKEN
    words = _LAST_WORDS.search(lead)
    found = (named, secrecy_under(words[0], value) if words else None)
    return next((secrecy for secrecy in found if secrecy and secrecy is not Secrecy.IN_URL), None)


def is_a_secret_in_prose(value: str, secrecy: Secrecy, joint: str, *, quoted: bool, loosely: bool) -> bool:
    """`joint` stands between the name and the value. `loosely` is for what a person wrote."""
    if is_no_secret(value) or value.startswith("[redacted") or "(" in value:
        return False
    stated = joint != " " or quoted
    if _LOOSE_JOINT.search(joint):
        loosely = False
        if _EMAIL.fullmatch(value) or (value.isdigit() and "-" in joint):
            return False
    if secrecy is not Secrecy.PASSWORD:
        return (
            looks_random(value)
            and (is_noise(value) or (stated and is_mixed(value)))
            and (stated or secrecy is Secrecy.TOKEN)
        )
    if value.isdigit():
        return 4 <= len(value) <= 19 and (stated or loosely)
    if len(value) >= 6 and (is_mixed(value) or is_noise(value) or _SYMBOL.search(value.rstrip("?!"))):
        return stated or loosely or is_noise(value)
    return loosely and stated and not is_common(value) and (quoted or not _PREDICATE.match(value))


def is_passed_as_an_argument(lead: str, value: str) -> bool:
    """In "pass `stdout=PIPE`", the name is a verb."""
    return _VERB.search(lead) is not None and _ARGUMENT.fullmatch(value) is not None and not is_noise(value)


def named_afterwards(data: bytes, start: int, end: int) -> tuple[re.Match[bytes], Secrecy] | None:
    """As in "482913 is your verification code", where `start` to `end` is one of `LEADS_TO_A_NAME`."""
    name = _NAME_AFTER.match(data, end)
    words = name[0].decode().split() if name else []
    named = (secrecy_of(" ".join(words[: count + 1])) for count in range(len(words)))
    secrecy = next((each for each in named if each in (Secrecy.PASSWORD, Secrecy.TOKEN)), None)
    if not secrecy or not (found := _VALUE_BEFORE.search(data, max(start - 204, 0), start)):
        return None
    value = found[1].decode(errors="replace")
    is_chosen = value.isdigit() or (is_mixed(value) and _SYMBOL.search(value) and not _EMAIL.fullmatch(value))
    is_secret = is_noise(value) or (secrecy is Secrecy.PASSWORD and is_chosen and len(value) >= 6)
    return (found, secrecy) if is_secret and not is_no_secret(value) else None


def offers_a_secret(text: str) -> bool:
    return len(text) < 300 and _OFFERS_A_SECRET.search(text) is not None


def shown_once(texts: Sequence[str]) -> Iterator[str]:
    """The tokens that a page shows just after saying what they are. `texts` are its text nodes, in order."""
    words = [text for text in texts if not text.isspace()]
    for position, text in enumerate(words):
        if (found := _STANDS_ALONE.fullmatch(text)) and is_noise(found[1]) and not is_no_secret(found[1]):
            lead = words[max(position - _NODES_BETWEEN, 0) : position]
            near = lead[-1:] if is_uuid(found[1]) else lead
            if any(map(offers_a_secret, near)):
                yield found[1]
        elif position and (code := _SHORT_CODE.fullmatch(text)):
            label = _LABEL_END.sub("", words[position - 1][-80:])
            if " " in label and secrecy_of(label) is Secrecy.PASSWORD:
                yield code[1]
