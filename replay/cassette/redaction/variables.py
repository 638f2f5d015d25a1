"""The environment variables that hold secrets."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from replay.cassette.redaction.looks import is_common, is_mixed, is_no_secret, is_noise, looks_random

_CHOSEN = re.compile(r"PASSWORD|PASSWD|PASSPHRASE|(?:^|_)(?:PASS|PW|PIN)(?:_|\d*$)|_PWD(?:_|$)")
_ISSUED = re.compile(
    r"TOKEN(?!S|IZ)|SECRET|CREDENTIAL|(?:KEY|(?:^|_)(?:PAT|AUTH|JWT|COOKIE|BEARER|SALT))(?:_|\d*$)"
)
# These say where a secret is, or which one it is.
_ABOUT_ONE = re.compile(
    r"_(?:FILE|PATH|DIR|URL|URI|ENDPOINT|SOCK|NAME|USER(?:NAME)?|EMAIL|HEADER|TYPE|ENV|ID)$|PUBLI"
)
_PASSWORD_IN_URL = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")


def is_secret_variable(name: str) -> bool:
    name = name.upper()
    return bool(_CHOSEN.search(name) or _ISSUED.search(name)) and not _ABOUT_ONE.search(name)


def is_assigned_a_secret(name: str, value: str) -> bool:
    """For `NAME=value` in a command or a log, where settings such as `PASSWORD_MIN_LENGTH` stand too."""
    if not (name.isupper() and is_secret_variable(name)) or is_common(value) or is_no_secret(value):
        return False
    return is_noise(value) or name.endswith(("_PASS", "_PW", "_PIN"))


def secrets_in(environment: Mapping[str, str]) -> Iterator[str]:
    for name, given in environment.items():
        value = given.strip()
        if is_secret_variable(name) and not is_common(value) and not is_no_secret(value):
            # `CACHE_KEY=products` is a key of another kind.
            plain_key = "KEY" in name.upper() and not re.search("API|SECRET|ACCESS|PRIVATE", name.upper())
            if not plain_key or is_noise(value) or (looks_random(value) and is_mixed(value)):
                yield value
        elif (found := _PASSWORD_IN_URL.search(value)) and not is_common(password := unquote(found[1])):
            yield password


def custom_headers(lines: str) -> list[tuple[str, str]]:
    """Those in a variable such as `OPENAI_CUSTOM_HEADERS`."""
    pairs = (line.split(":", 1) for line in lines.split("\n") if ":" in line)
    return [(name.strip(), value.strip()) for name, value in pairs]
