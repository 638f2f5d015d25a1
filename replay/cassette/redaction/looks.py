"""What a value looks like: noise, a token, a word, or something that is plainly no secret."""

import re

_COMMON = frozenset(
    """
    password passw0rd secret changeme default example sample testing tester administrator letmein
    welcome qwerty 123456 1234567 12345678 123456789 undefined disabled enabled unused required
    optional deleted placeholder localhost postgres ollama lm-studio not-needed include same-origin
    """.split()  # noqa: SIM905
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.+Z-]*)?$")
_ADDRESS = re.compile(r"[a-z]+://|[.~]{0,2}/[\w.:{}/~-]*(?:\?.*)?$|#[/\w-]+$")
_CODE = re.compile(r"[\w$]\(|\$\{|\{\{|=>|\);")
_EXAMPLE = re.compile(
    r"(?i)(?:string|text|boolean|integer|number|null|none|true|false)$|<[\w -]+>$|\{\w+\}$|\$[A-Z_]+$"
    r"|(?:[a-z]+[-_ ])*(?:your|example|placeholder|here|x{4,}|\.{3})(?:[-_ ][a-z]+)*$"
)
_EXPRESSION = re.compile(r"(?:None|null|undefined|[Tt]rue|[Ff]alse)[,):]*$|[a-z_]+(?:\.[a-z_]+)+[(\[]")
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_HEX = re.compile(r"(?i)(?<![a-z\d])(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{10,}(?![a-z\d])")
_LETTER_MEETS_DIGIT = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d")
_CASE_RISES = re.compile(r"[a-z](?=[A-Z])")
_ABOUT_A_PASSWORD = re.compile(r"(?i)pass(?:e\b|w|phrase)| \(\w")
_WORDS = re.compile(r"[^\W\d_]+(?:['’ -][^\W\d_]+)*")


def is_common(value: str) -> bool:
    """Too short or too usual to be searched for: it would take ordinary text with it."""
    return len(value.strip()) < 6 or value.lower() in _COMMON or len(set(value)) == 1


def is_noise(value: str) -> bool:
    """Made by chance, so that it cannot stand anywhere for another reason. `iphone-15-pro` is not."""
    if len(value) < 8 or " " in value or _DATE.match(value) or is_common(value):
        return False
    if _UUID.search(value) or _HEX.search(value):
        return True
    meetings, rises = len(_LETTER_MEETS_DIGIT.findall(value)), len(_CASE_RISES.findall(value))
    if meetings >= 2:
        return meetings + rises >= max(3, len(value) / 6)
    return len(value) >= 16 and rises >= 3 and 0.3 <= sum(map(str.isupper, value)) / len(value) <= 0.7


def is_no_secret(value: str) -> bool:
    """A route, a date, a line of code or an example, under whatever name."""
    is_address = _ADDRESS.match(value) and ("://" in value or not is_noise(value))
    return bool(is_address or _DATE.match(value) or _EXAMPLE.match(value))


def is_expression(value: str) -> bool:
    """What code gives a keyword argument: a constant, or a call or look-up such as `os.environ[`."""
    return _EXPRESSION.match(value) is not None


def looks_random(value: str) -> bool:
    """Enough so to be taken for a token, where its name says that it is one."""
    if len(value) < 8 or " " in value or is_common(value) or is_no_secret(value) or _CODE.search(value):
        return False
    return len(value) >= 20 or is_mixed(value) or is_noise(value)


def can_be_paired(value: str) -> bool:
    """With a secret's name before it in a list of two. Another name, as in a list of fields, cannot."""
    return is_noise(value) or (len(value) >= 6 and is_mixed(value) and not is_no_secret(value))


def is_mixed(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def is_word(value: str) -> bool:
    return value.isalpha() and not is_noise(value)


def is_uuid(value: str) -> bool:
    return _UUID.fullmatch(value) is not None


def is_reference(value: str) -> bool:
    """An order number or a coupon, which the rest of the cassette needs."""
    return len(value) < 20 and value.isupper()


def is_wording(value: str, *, of_a_password: bool) -> bool:
    """Whether what a server put under a secret name is a message, a label or a ticker symbol."""
    if is_no_secret(value) and "://" not in value:
        return True
    is_label = bool(_WORDS.fullmatch(value.rstrip(":*.?!… "))) and not is_noise(value)
    if of_a_password:
        if _ABOUT_A_PASSWORD.search(value) and not any(map(str.isdigit, value)):
            return True
        in_capitals = not value[:1].islower()
        return (in_capitals and (is_label or " " in value)) or (
            " " in value and value.endswith((".", "?", "!"))
        )
    spaced = " " in value and "=" not in value and "\n" not in value
    return (
        spaced
        or (is_label and "-" not in value)
        or (len(value) <= 6 and value.isupper())
        or value.startswith(("http://", "https://"))
    )
