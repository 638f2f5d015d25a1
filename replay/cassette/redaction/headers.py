"""Secrets in headers and cookies."""

import base64
import re
from contextlib import suppress
from urllib.parse import unquote

from replay.cassette.records import Headers
from replay.cassette.redaction.known import KnownSecrets
from replay.cassette.redaction.names import Secrecy, looks_random, secrecy_of, secrecy_of_header
from replay.cassette.redaction.text import TextRules

_EACH_COOKIE = re.compile(r"(?:^|(?<=;))(\s*)(?:([^=;]*)=)?([^;]*)")
_FIRST_COOKIE = re.compile(r"^(\s*)(?:([^=;\n]*)=)?([^;\n]*)", re.MULTILINE)
_FLAG = re.compile(r"\d{0,2}|true|false|yes|no|on|off", re.IGNORECASE)
_PROTOCOL_TOKEN = re.compile(r"(?<=earer, )[^\s,]+|(?<=token, )[^\s,]+|(?=[^\s,]*\d[^\s,]*\d)[^\s,]{16,}")
_NOT_CREDENTIALS = ("access-control-", "sec-websocket-key", "idempotency-key", "surrogate-key")


class HeaderRules:
    def __init__(self, secrets: KnownSecrets, text: TextRules) -> None:
        self._secrets, self._text = secrets, text

    def mask(self, headers: Headers) -> Headers:
        return [(name, self._mask_header(name.lower(), value)) for name, value in headers]

    def mask_cookie(self, name: str, value: str) -> str:
        if _FLAG.fullmatch(value):
            return value
        plain = unquote(value.strip('"'))
        self._text.mask_text(plain)
        # The value of `city=Warsaw` goes, but must not take the city out of the rest of the cassette.
        if secrecy_of(name) or (looks_random(plain) and len(plain) >= 12 and any(map(str.isdigit, plain))):
            return self._secrets.mask(plain, Secrecy.TOKEN if secrecy_of(name) else Secrecy.IN_URL)
        return self._secrets.placeholder(plain)

    def _mask_header(self, name: str, value: str) -> str:
        if name in ("cookie", "set-cookie"):
            return (_EACH_COOKIE if name == "cookie" else _FIRST_COOKIE).sub(self._mask_pair, value)
        if name == "sec-websocket-protocol":  # the only header that a page can put a socket's token in
            return _PROTOCOL_TOKEN.sub(lambda found: self._secrets.mask(found[0], Secrecy.TOKEN), value)
        if name.endswith("authorization"):
            return self._mask_authorization(value)
        secrecy = secrecy_of_header(name)
        if secrecy and not name.startswith(_NOT_CREDENTIALS):
            return self._text.mask_whole(value, secrecy)
        return self._text.mask_text(value)

    def _mask_pair(self, cookie: re.Match[str]) -> str:
        space, name, value = cookie.groups()
        return f"{space}{'' if name is None else name + '='}{self.mask_cookie(name or '', value)}"

    def _mask_authorization(self, value: str) -> str:
        scheme, _, credentials = value.partition(" ")
        if not (credentials and scheme.isalpha()):
            return self._secrets.mask(value, Secrecy.TOKEN)
        if scheme.lower() == "basic":
            with suppress(ValueError):
                user, _, password = base64.b64decode(credentials).decode().partition(":")
                self._secrets.mask(password or user, Secrecy.PASSWORD)
        self._secrets.mask(credentials, Secrecy.PASSWORD if len(credentials) < 20 else Secrecy.TOKEN)
        return f"{scheme} {self._secrets.placeholder(credentials)}"
