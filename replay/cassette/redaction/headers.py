"""Secrets in headers and cookies."""

import base64
import re
from contextlib import suppress
from urllib.parse import unquote

from replay.cassette.records import Headers
from replay.cassette.redaction.known import KnownSecrets, Origin
from replay.cassette.redaction.looks import is_noise, is_uuid
from replay.cassette.redaction.names import Secrecy, secrecy_of, secrecy_of_header
from replay.cassette.redaction.prose import offers_a_secret
from replay.cassette.redaction.text import TextRules

_EACH_COOKIE = re.compile(r"(?:^|(?<=;))(\s*)(?:([^=;]*)=)?([^;]*)")
_FIRST_COOKIE = re.compile(r"^(\s*)(?:([^=;\n]*)=)?([^;\n]*)", re.MULTILINE)
_PIECE = re.compile(r"[\w-]{20,}")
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
        self._learn_within(plain)
        # The value of `city=Warsaw` goes, but must not take the city out of the rest of the cassette.
        if secrecy_of(name) or (is_noise(plain) and len(plain) >= 12):
            return self._secrets.mask(
                plain, Secrecy.TOKEN if secrecy_of(name) else Secrecy.IN_URL, Origin.SERVER
            )
        return self._secrets.placeholder(plain)

    def _learn_within(self, cookie: str) -> None:
        """It may wrap a token, as a message does that shows one once. A UUID there is mostly something's id."""
        texts = [unquote(cookie)]
        for piece in _PIECE.findall(cookie)[:4]:
            with suppress(ValueError):
                if (text := base64.urlsafe_b64decode(piece + "==").decode()).isprintable():
                    texts.append(text)
        for text in texts:
            self._text.mask_text(text)
            for piece in _PIECE.findall(text) if re.search(r"[=&:,{ ].", text) else ():
                if is_noise(piece) and not is_uuid(piece) and (text is texts[0] or offers_a_secret(text)):
                    self._secrets.seek(piece, typeable=False)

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
