"""Which names mark the value beside them as a secret."""

import enum
import re
from collections.abc import Mapping
from functools import lru_cache


class Secrecy(enum.Enum):
    """The strictest first."""

    PASSWORD = enum.auto()  # chosen by a person, so it may look like anything
    TOKEN = enum.auto()
    IF_RANDOM = enum.auto()  # `session` can be a credential or "morning"
    IN_URL = enum.auto()  # `code` and `key` are ordinary anywhere else


# The type of a field that cannot be seen, in a closed shadow root. It may be a password's.
UNSEEN_FIELD = "unseen"

# Every secret name holds one of these, so that text can be searched for them first.
STEMS = (
    "pass", "pw", "otp", "pin", "cvv", "cvc", "csc", "card", "ccnum", "cc-num", "cc_num",
    "token", "secret", "key", "auth", "credential", "jwt", "csrf", "xsrf", "sess", "sid", "cookie",
    "code", "nonce", "2fa", "mfa", "phrase", "mnemonic", "sig", "ticket", "bearer", "saml", "_pat",
)  # fmt: skip
# The word in other widely used languages.
PASSWORD_WORDS = (
    "passwort", "kennwort", "mot de passe", "contraseña", "senha", "wachtwoord", "hasło", "lösenord", "şifre",
    "kata sandi", "mật khẩu", "пароль", "密码", "密碼", "パスワード", "비밀번호", "पासवर्ड", "كلمة المرور",
)  # fmt: skip

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_RULES = {
    Secrecy.PASSWORD: re.compile(
        r"(pass ?(word|wd|phrase|code))( (confirm(ation)?|again|repeat|hash|new|old|field|input))?$"
        r"|\b(pwd|t?otp|cvv|cvc|csc|(card|cc) ?(num(ber)?|no)|credit ?card|(security|pin|otp|m?fa|sms|one time) ?code)$"
        r"|\b(access|verification|recovery|backup|authenticat(or|ion)|digit|two factor|login) ?codes?$|\b(mfa|twofa)$"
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
    Secrecy.IN_URL: re.compile(
        r"^(code|key|ticket)$|\b(sig|signature|(auth|authorization|device|oob) code)$"
    ),
}
_PAGINATION = re.compile(r"\b(page|next|prev|previous|continuation|cursor|pagination|sync) ?token$")
# A name that says what its token is for, or holds a second secret word, has no other sense.
_GRANTS = re.compile(
    r"access|refresh|api|admin|log ?in|reset|verif|confirm|invit|activat|recover|unlock|pair|join|secur|private"
    r"|sms|mail|phone|device|one time|factor|" + "|".join(STEMS)
)
# What a name's last word can stand for when it means something else, as in `toToken` and `favoriteCookie`.
_FLAG = r"(?i:true|false|yes|no|on|off|null|none)"
_COIN = r"[A-Z]{1,5}|[A-Z]?[a-z]{1,4}|[a-z]{1,3}[A-Z]{3}|[A-Z]{3,4}\.[a-z]|0x[\da-fA-F]{40}"
_OTHER_SENSES = {
    "token": re.compile(f"{_FLAG}|{_COIN}"),
    "secret": re.compile(_FLAG),
    **dict.fromkeys(("cookie", "authorization", "bearer"), re.compile(f"{_FLAG}|[A-Z]?[a-z]{{1,12}}")),
}
_SHORTER_THAN_ANY_CODE = re.compile(r"[A-Z]{1,3}")
_CLAUSE_START = re.compile(r"[.,:;?!()\n]|\b(?:enter|type|paste|provide|give|confirm|need)\b", re.IGNORECASE)
_PURPOSE = re.compile(r"\b(?:for|to|should|shall)\b", re.IGNORECASE)
_SECRET_AUTOCOMPLETE = re.compile(r"password|one-time-code|cc-(number|csc|exp)")
_BUTTON_TYPES = frozenset({"checkbox", "radio", "submit", "button", "reset", "image"})
_CODE = re.compile(r"javascript|ecmascript|css")
_LABELS = ("name", "id", "aria-label", "placeholder", "label")
# What follows the name in a label such as "API key (required):".
_ASIDE = re.compile(r"\s*(?:\(.*\))?[\s:*]*$")
# And in a sentence such as "Paste the API key from your dashboard".
_AFTERTHOUGHT = re.compile(r"(?i) (?:here|below|again|for|from|to|that|which|we|you|sent|shown)\b.*")


def _words(name: str) -> str:
    words = " ".join(_WORD.findall(re.sub("(?i)2fa", " mfa ", name[-80:]))).lower()
    return words.removesuffix(" v")  # as in `token_v2`


@lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy | None:
    words = _words(name)
    if name.lower().endswith(PASSWORD_WORDS):
        return Secrecy.PASSWORD
    if _PAGINATION.search(words):
        return None
    return next((secrecy for secrecy, rule in _RULES.items() if rule.search(words)), None)


@lru_cache(maxsize=4096)
def _other_sense(name: str) -> re.Pattern[str] | None:
    before, _, last = _words(name).rpartition(" ")
    if not before:
        return _SHORTER_THAN_ANY_CODE if last == "token" else None
    return None if _GRANTS.search(before) else _OTHER_SENSES.get(last)


def secrecy_under(name: str, value: object) -> Secrecy | None:
    """None too if the name only ends in a secret's word, and the value cannot be such a secret."""
    secrecy = secrecy_of(name)
    if secrecy is Secrecy.TOKEN and value and (other := _other_sense(name)):
        values = value if isinstance(value, list) else [value]
        if all(isinstance(each, str) and other.fullmatch(each) for each in values):
            return None
    return secrecy


def field_secrecy(attributes: Mapping[str, str], value: object = None) -> Secrecy | None:
    """For a form field or a `<meta>` element."""
    kind = attributes.get("type", "").lower()
    if kind in ("password", UNSEEN_FIELD) or _SECRET_AUTOCOMPLETE.search(
        attributes.get("autocomplete", "").lower()
    ):
        return Secrecy.PASSWORD
    if kind in _BUTTON_TYPES:
        return None
    labels = [attributes[key][:200] for key in _LABELS if key in attributes]
    labels += [_AFTERTHOUGHT.sub("", label) for label in labels if " " in label]
    named = (secrecy_under(_ASIDE.sub("", label), value) for label in labels)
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
