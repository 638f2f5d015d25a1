"""Which names mark the value beside them as a secret."""

import enum
import re
from collections.abc import Mapping
from functools import lru_cache


class Secrecy(enum.Enum):
    PASSWORD = enum.auto()  # chosen by a person, so it may look like anything
    TOKEN = enum.auto()
    IF_RANDOM = enum.auto()  # `session` can be a credential or "morning"
    IN_URL = enum.auto()  # `code` and `key` are ordinary anywhere else


# Every secret name holds one of these, so that text can be searched for them first.
STEMS = (
    "pass", "pw", "otp", "pin", "cvv", "cvc", "csc", "card", "ccnum", "cc-num", "cc_num",
    "token", "secret", "key", "auth", "credential", "jwt", "csrf", "xsrf", "sess", "sid", "cookie",
    "code", "nonce", "2fa", "mfa", "phrase", "mnemonic", "sig", "ticket", "bearer", "saml",
)  # fmt: skip

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_RULES = {
    Secrecy.PASSWORD: re.compile(
        r"(pass ?(word|wd|phrase|code))( (confirm(ation)?|again|repeat|hash|new|old|field|input))?$"
        r"|\b(pwd|t?otp|cvv|cvc|csc|(card|cc) ?(num(ber)?|no)|credit ?card|(security|pin|otp|m?fa|sms|one time) ?code)$"
        r"|\b(access|verification|recovery|backup|authenticator|two factor|login) ?codes?$|\b(mfa|twofa)$"
        r"|\b(seed|recovery|secret) ?phrase$|\bmnemonic$|(?<!rent )(?<!price )(?<!cost )\bpw$"
        r"|^((user|new|old|card|db) )?(pass|pin)$"
    ),
    Secrecy.TOKEN: re.compile(
        r"(token|secret|jwt|csrf|xsrf|credentials?|authorization|cookie|bearer)$"
        r"|(code ?verifier|saml ?response)$"
        r"|(api|access|secret|private|auth|signing|encryption|licen[cs]e|session|subscription|master) ?keys?$"
        r"|(access|refresh|auth|api) ?tokens$|sess(ion)? ?id$"
    ),
    Secrecy.IF_RANDOM: re.compile(
        r"\b(auth|authentication|session|sid|secrets|tokens)$|nonce$|\b(token|secret) value$"
    ),
    Secrecy.IN_URL: re.compile(r"^(code|key|ticket)$|\b(sig|signature|(auth|authorization|device) code)$"),
}
_PAGINATION = re.compile(r"\b(page|next|prev|previous|continuation|cursor|pagination|sync) ?token$")
_CLAUSE_START = re.compile(r"[.,:;?!()\n]|\b(?:enter|type|paste|provide|give|confirm|need)\b", re.IGNORECASE)
_PURPOSE = re.compile(r"\b(?:for|to|should|shall)\b", re.IGNORECASE)
_SECRET_AUTOCOMPLETE = re.compile(r"password|one-time-code|cc-(number|csc|exp)")
_BUTTON_TYPES = frozenset({"checkbox", "radio", "submit", "button", "reset", "image"})
_CODE = re.compile(r"javascript|ecmascript|css")
_LABELS = ("name", "id", "aria-label", "placeholder", "label")
# What follows the name in a label such as "API key (required):".
_ASIDE = re.compile(r"\s*(?:\(.*\))?[\s:*]*$")


@lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy | None:
    words = (
        " ".join(_WORD.findall(re.sub("(?i)2fa", " mfa ", name[-80:]))).lower().removesuffix(" v")
    )  # as in `token_v2`
    if _PAGINATION.search(words):
        return None
    return next((secrecy for secrecy, rule in _RULES.items() if rule.search(words)), None)


def field_secrecy(attributes: Mapping[str, str]) -> Secrecy | None:
    """For a form field or a `<meta>` element."""
    kind = attributes.get("type", "").lower()
    if kind == "password" or _SECRET_AUTOCOMPLETE.search(attributes.get("autocomplete", "").lower()):
        return Secrecy.PASSWORD
    if kind in _BUTTON_TYPES:
        return None
    named = (secrecy_of(_ASIDE.sub("", attributes.get(key, "")[:200])) for key in _LABELS)
    return next((secrecy for secrecy in named if secrecy and secrecy is not Secrecy.IN_URL), None)


def asked_for(question: str) -> list[str]:
    """Each run of words that may name the answer, but not those of "…to reset your password"."""
    heads = [_PURPOSE.split(clause)[0].split() for clause in _CLAUSE_START.split(question)]
    return [
        " ".join(words[at : at + length])
        for words in heads
        for at in range(len(words))
        for length in (1, 2, 3)
    ]


def secrecy_of_header(name: str) -> Secrecy | None:
    return Secrecy.TOKEN if name.lower().endswith(("-key", "-auth", "-bypass")) else secrecy_of(name)


def is_code(mime: str) -> bool:
    """A script or a stylesheet, in which a name says nothing of the value beside it."""
    return _CODE.search(mime) is not None
