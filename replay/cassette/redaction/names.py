"""Which names mark the value beside them as a secret, and which values look like one."""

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
    "code", "sig", "ticket", "bearer", "saml",
)  # fmt: skip

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_RULES = {
    Secrecy.PASSWORD: re.compile(
        r"(pass ?(word|wd|phrase|code))( (confirm(ation)?|again|repeat|hash|new|old|field|input))?$"
        r"|\b(pwd|t?otp|cvv|cvc|csc|(card|cc) ?(num(ber)?|no)|credit ?card|(security|pin|otp|m?fa|sms|one time) ?code)$"
        r"|\b(access|verification|recovery) ?code$|(?<!rent )(?<!price )(?<!cost )\bpw$"
        r"|^((user|new|old|card|db) )?(pass|pin)$"
    ),
    Secrecy.TOKEN: re.compile(
        r"(token|secret|jwt|csrf|xsrf|credentials?|authorization|cookie|bearer)$"
        r"|(code ?verifier|saml ?response)$"
        r"|(api|access|secret|private|auth|signing|encryption|licen[cs]e|session|subscription|master) ?keys?$"
        r"|(access|refresh|auth|api) ?tokens$|sess(ion)? ?id$"
    ),
    Secrecy.IF_RANDOM: re.compile(
        r"\b(auth|authentication|session|sid|secrets|tokens)$|\b(token|secret) value$"
    ),
    Secrecy.IN_URL: re.compile(r"^(code|key|ticket)$|\b(sig|signature|(auth|authorization|device) code)$"),
}
_PAGINATION = re.compile(r"\b(page|next|prev|previous|continuation|cursor|pagination|sync) ?token$")
_CLAUSE_START = re.compile(r"[.,:;?!()\n]|\b(?:enter|type|paste|provide|give|confirm|need)\b", re.IGNORECASE)
_PURPOSE = re.compile(r"\b(?:for|to|should|shall)\b", re.IGNORECASE)
_SECRET_AUTOCOMPLETE = re.compile(r"password|one-time-code|cc-(number|csc|exp)")
_BUTTON_TYPES = frozenset({"checkbox", "radio", "submit", "button", "reset", "image"})
_SECRET_VARIABLE = re.compile(r"_KEY$|_TOKEN$|_SECRET$|PASSWORD|^(TOKEN|SECRET)$|_PASSWD$", re.IGNORECASE)
_DATE_OR_ADDRESS = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.+Z-]*)?$|https?://|\.?/[\w.-]+(/[\w.-]+)*\.\w{2,4}$")
_COMMON = frozenset(
    """
    password passw0rd secret changeme default example sample testing tester administrator letmein
    welcome qwerty 123456 1234567 12345678 123456789 undefined disabled enabled unused required
    optional deleted placeholder localhost postgres ollama lm-studio not-needed include same-origin
    """.split()  # noqa: SIM905
)


@lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy | None:
    words = " ".join(_WORD.findall(name[-80:])).lower().removesuffix(" v")  # as in `token_v2`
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
    named = (secrecy_of(attributes.get(key, "")) for key in ("name", "id", "aria-label", "placeholder"))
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


def custom_headers(lines: str) -> list[tuple[str, str]]:
    """Those in a variable such as `OPENAI_CUSTOM_HEADERS`."""
    pairs = (line.split(":", 1) for line in lines.split("\n") if ":" in line)
    return [(name.strip(), value.strip()) for name, value in pairs]


def is_secret_variable(name: str) -> bool:
    return _SECRET_VARIABLE.search(name) is not None


def is_common(value: str) -> bool:
    """Too short or too usual to be searched for: it would take ordinary text with it."""
    return len(value.strip()) < 6 or value.lower() in _COMMON or len(set(value)) == 1


def looks_random(value: str) -> bool:
    if len(value) < 8 or " " in value or is_common(value) or _DATE_OR_ADDRESS.match(value):
        return False
    return len(value) >= 20 or (any(map(str.isdigit, value)) and any(map(str.isalpha, value)))


def is_reference(value: str) -> bool:
    """An order number or a coupon, which the rest of the cassette needs."""
    return len(value) < 20 and value.isupper()


def is_wording(value: str, secrecy: Secrecy) -> bool:
    """Whether what a server put under a secret name is a message, a label or a ticker symbol."""
    if secrecy is Secrecy.PASSWORD:
        return " " in value and (value[0].isupper() or value.endswith((".", "?", "!")))
    return (" " in value and "=" not in value and "\n" not in value) or (len(value) <= 5 and value.isupper())
