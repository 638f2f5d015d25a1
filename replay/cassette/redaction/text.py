"""Secrets in text, found by their place (URLs, forms, JSON, markup) or by a well-known shape."""

import html
import json
import re
import string
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from replay.cassette.redaction.automaton import automaton_of
from replay.cassette.redaction.known import KnownSecrets, Origin
from replay.cassette.redaction.looks import (
    can_be_paired,
    is_expression,
    is_mixed,
    is_no_secret,
    is_noise,
    is_uuid,
    is_word,
    is_wording,
    looks_random,
)
from replay.cassette.redaction.names import (
    PASSWORD_WORDS,
    STEMS,
    Secrecy,
    field_secrecy,
    secrecy_of,
    secrecy_under,
)
from replay.cassette.redaction.prose import (
    CONVENTIONS,
    LEADS_TO_A_NAME,
    by_convention,
    is_a_secret_in_prose,
    is_passed_as_an_argument,
    named_afterwards,
    secrecy_in_prose,
)
from replay.cassette.redaction.search import Replacement, is_binary, replace
from replay.cassette.redaction.variables import is_assigned_a_secret

# Each shape by the text that it starts with.
_SHAPES = {
    "sk-": r"sk-(?=[\w-]*[\dA-Z])[\w-]{20,}",
    **dict.fromkeys(("sk_", "rk_"), r"[sr]k_(?:live|test)_\w{10,}"),
    "whsec_": r"whsec_\w{20,}",
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh._\w{20,}"),
    "github_pat_": r"github_pat_\w{20,}",
    "glpat-": r"glpat-[\w-]{20,}",
    "xox": r"xox[abeprs]-[\w-]{10,}",
    **dict.fromkeys(("AKIA", "ASIA"), r"A[KS]IA[0-9A-Z]{16}\b"),
    "AIza": r"AIza[\w-]{30,}",
    "ya29.": r"ya29\.[\w.-]{20,}",
    **dict.fromkeys(("hf_", "npm_", "gsk_"), r"[a-z]+_[A-Za-z0-9]{30,}"),
    "xai-": r"xai-[A-Za-z0-9]{30,}",
    "SG.": r"SG\.[\w-]{16,}\.[\w-]{16,}",
    "eyJ": r"eyJ[\w-]{6,}\.[\w-]{2,}\.[\w-]{4,}",
    "-----BEGIN": r"-----BEGIN[ A-Z]*PRIVATE KEY-----[\w\s+/=\\:,]{16,}(?:-----END[ A-Z]*-----)?",
}
_SHAPE_PATTERNS = [re.compile(pattern.encode()) for pattern in _SHAPES.values()]
_SHAPE_STARTS = automaton_of([start.encode() for start in _SHAPES], quickest=True)
_WORD_START = re.compile(rb"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})")

_TAGS = (b"<input", b"<meta")
# A link that lets whoever has it reset a password, accept an invitation or log in.
_LINKS = (b"/reset", b"/recover", b"/verify", b"/confirm", b"/activat", b"/invit", b"/magic", b"/unlock")
_LINK = re.compile(rb"[\w-]*(?:\\?/[\w=-]{1,12})?\\?/([\w.~-]{16,}+)")
_LINK_QUERY = re.compile(rb"[\w/-]{0,24}\?(?:\w+=[\w%.@-]{0,15}&)*\w+=([\w.~-]{16,}+)")
_LINK_STARTS = automaton_of([*_LINKS, b"-reset", b"_reset", b"-password", b"_password"])
_MARKS = [*_TAGS, b"://", *(stem.encode() for stem in STEMS), *LEADS_TO_A_NAME, *CONVENTIONS]
_FIRST_CONVENTION = len(_MARKS) - len(CONVENTIONS)
_FIRST_LEAD = _FIRST_CONVENTION - len(LEADS_TO_A_NAME)
_MARK_SEARCH = automaton_of(_MARKS, quickest=True)

_STRING = rb"""(?:"(?P<json>(?:[^"\\\n]|\\.)*+)"|(?P<quote>\\{1,7}"|&quot;)(?P<nested>[^\n]{0,8192}?)(?<!\\)(?P=quote)|'(?P<single>[^'\n]*+)')"""  # noqa: E501
_QUOTE = rb"""(?:\\*["']|&quot;)"""
# What can follow a name. The first group is the rest of that name.
_AFTER_NAME = re.compile(
    rb"((?:[A-Za-z0-9_\]-]|%5[dD]){0,24}+)(?:"
    rb'"\r?\n(?:[^\r\n]+\r?\n){0,2}\r?\n(?P<part>[^\r\n]+)'
    rb"|(?:"
    + _QUOTE
    + rb"(?:,\s*"
    + _QUOTE
    + rb"value"
    + _QUOTE
    + rb")?)?\s*(?::|=(?!\\*\x22\s*[,}\]]))\s*(?:\[\s*)?"
    + _STRING
    + rb""
    rb'|\\*"\s*:\s*(?P<number>\d{3,})\b'
    rb"""|=(?P<query>[^&\s"'<>#\\;\[{$][^&\s"'<>#\\;]*+)"""
    rb"|%3[dD](?P<inner_query>(?:(?!%26)[\w%.~+-])++)"
    rb"|%22%3[aA]%22(?P<inner_json>(?:(?!%22)[\w%.~+-])++)"
    rb"""|(?: [\w:]+=(?:"[^"<>]*"|'[^'<>]*'))*+>(?P<element>[^<\n]++)</"""
    rb"|(?<=[Bb]earer) (?P<bearer>[\w.~+/=-]++)"
    rb"""|:\s*\$(?P<variable>\w+)"""
    rb"""|",\s*"(?P<next>[\w.~+/=-]{6,}+)(?=")"""
    rb"|(?P<joint>: (?:Basic|Token) |\**:\**(?:\s|\\n){0,4}+\**| (?:=|=>|->|-) "
    rb"|(?: for(?: (?!that|which|who)[\w.@-]+){1,4}?)? (?:is|was)(?: now)?:? | for(?: [\w.@-]+){1,4}?: | )"
    rb"""(?P<mark>\\?["'`]|\xe2\x80\x9c)?"""
    rb"""(?P<prose>(?:(?!\xe2\x80)[^\s"'`<>\\,;])*(?!\xe2\x80)(?:[^\s"'`<>\\,;.)*]|(?<!\*)\*(?!\*)))"""
    rb")"
)
_NESTING = re.compile(rb'([\w-]{0,24})"\s*(?::\s*[\[{]|,)')
_CARD_NUMBER = re.compile(rb'"number"\s*:\s*"?[2-6][\d -]{13}')
_URL_FORMS = ("query", "inner_query")
_BEFORE_AN_ARGUMENT = re.compile(rb"[\s(,]")  # and not before a part of a query
_NAME_BYTES = (string.ascii_letters + string.digits + "_.[-%").encode()
_NAME_START = re.compile(rb"(?:[\w.\[-]|%5[bB])*+$")
_USER_INFO = re.compile(rb"""://[^\s/:@"'<>]*:([^\s/@"'<>]+)@""")
_TAG = re.compile(rb"""<\w+((?:"[^"]{0,8192}"|'[^']{0,8192}'|[^<>"']){0,512}+)>""")
_ATTRIBUTE = re.compile(rb"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
# Shorter text, without any of these, can hold neither a pair nor a shape.
_WORTH_A_LOOK = re.compile(
    r"[=:%<]|[\w.-]{14}|earer |PRIVATE|[Pp]ass|[Cc]ode\b|PIN|pin |OTP|oken\b|ecret\b|[Kk]ey\b|"
    + "|".join(word[1:] for word in PASSWORD_WORDS)
)


def _unescape_json(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"', strict=False)).encode(errors="replace").decode()
    except ValueError:
        return text


_DECODERS: dict[str, Callable[[str], str]] = {
    "json": _unescape_json,
    "nested": lambda text: _unescape_json(_unescape_json(text)),
    "query": unquote_plus,
    "inner_query": lambda text: unquote_plus(unquote(text)),
    "inner_json": unquote,
    "element": html.unescape,
}


@lru_cache(maxsize=4096)
def _named(before: bytes, rest: bytes) -> tuple[Secrecy | None, int, str]:
    """The secrecy of the name that ends in `rest`, how many bytes of `before` belong to it, and the name."""
    start = found.start() if (found := _NAME_START.search(before)) else len(before)
    name = (before[start:] + rest).decode(errors="replace")
    name = unquote(name[2:] if before[start - 1 : start] == b"%" else name)
    # Base64 has a name's letters by chance, and ends as if a value were to follow.
    by_chance = is_noise(re.split(r"[\W_]", name)[-1])
    return None if by_chance else secrecy_of(name), len(before) - start, name


def _name_at(data: bytes, start: int, end: int) -> tuple[Secrecy | None, int, str]:
    before = data[max(0, start - 40) : start]
    return _named(before[len(before.rstrip(_NAME_BYTES)) :], data[start:end])


class TextRules:
    def __init__(self, secrets: KnownSecrets) -> None:
        self._secrets = secrets
        self.origin = Origin.PAGE  # set for each record

    def mask_text(self, text: str, *, code: bool = False) -> str:
        if not _WORTH_A_LOOK.search(text):
            return text
        data = text.encode()
        masked = self.mask(data, code=code)
        return text if masked is data else masked.decode(errors="ignore")

    def mask(self, data: bytes, *, code: bool = False) -> bytes:
        """In `code` (markup, with the scripts in it) `password: "Password"` is a label: only random text counts."""
        return replace(
            data,
            [*self._by_place(data, code), *self._in_links(data), *self._by_shape(data)],
            keep_length=is_binary(data),
        )

    def mask_shapes(self, data: bytes) -> bytes:
        return replace(data, self._by_shape(data))

    def _in_links(self, data: bytes) -> Iterator[Replacement]:
        for _, _, end in _LINK_STARTS.find_matches_as_indexes(data):
            found = _LINK.match(data, end)
            if not found and (found := _LINK_QUERY.match(data, end)) and is_uuid(found[1].decode()):
                continue  # the id of what is confirmed or reset
            if found and is_noise(token := found[1].decode()) and not re.search(r"\.[a-z]{2,5}\d?$", token):
                yield *found.span(1), self._secrets.mask(token, Secrecy.TOKEN, self.origin).encode()

    def may_nest_secrets(self, data: bytes) -> bool:
        """Whether JSON holds a secret's name before a list or an object, or as a value."""
        return any(
            (found := _NESTING.match(data, end))
            and _name_at(data, start, found.end(1))[0] not in (None, Secrecy.IN_URL)
            for _, start, end in _MARK_SEARCH.find_matches_as_indexes(data.lower())
        ) or bool(_CARD_NUMBER.search(data))

    def _by_shape(self, data: bytes) -> Iterator[Replacement]:
        for index, start, _ in _SHAPE_STARTS.find_matches_as_indexes(data):
            if _WORD_START.match(data, start) and (found := _SHAPE_PATTERNS[index].match(data, start)):
                value = found[0].decode()
                if value.startswith("sk-") and not is_noise(value):  # as a spinner's CSS classes are named
                    continue
                self._secrets.seek(value, typeable=not value.startswith(("eyJ", "-")))
                yield *found.span(), self._secrets.placeholder(value).encode()

    def _by_place(self, data: bytes, code: bool) -> Iterator[Replacement]:
        for index, start, end in _MARK_SEARCH.find_matches_as_indexes(data.lower(), overlapping=True):
            if index >= _FIRST_CONVENTION:
                if not code and (found := by_convention(data, start, end)):
                    yield from self._masked(found, 1, str, Secrecy.PASSWORD)
            elif index >= _FIRST_LEAD:
                if not code and (named := named_afterwards(data, start, end)):
                    yield from self._masked(named[0], 1, str, named[1])
            elif index > len(_TAGS):
                if pair := _AFTER_NAME.match(data, end):
                    secrecy, length, name = _name_at(data, start, pair.end(1))
                    if pair.lastgroup == "prose":
                        secrecy = secrecy and secrecy_under(name, pair["prose"].decode(errors="replace"))
                        yield from self._prose(data[max(0, start - 40) : pair.end(1)], pair, secrecy, code)
                    elif secrecy and (secrecy is not Secrecy.IN_URL or pair.lastgroup in _URL_FORMS):
                        yield from self._pair(data, start - length, name, pair, secrecy, code)
                    elif not code and data.startswith(b"=", pair.end(1)):
                        yield from self._assignment(name, pair)
            elif index < len(_TAGS):
                yield from self._tag(data, start)
            elif user := _USER_INFO.match(data, start):
                yield from self._masked(user, 1, unquote, Secrecy.IF_RANDOM if code else Secrecy.PASSWORD)

    def _pair(
        self, data: bytes, start: int, name: str, pair: re.Match[bytes], secrecy: Secrecy, code: bool
    ) -> Iterator[Replacement]:
        """`start` is that of the name."""
        form = pair.lastgroup or ""
        in_url = form in _URL_FORMS
        if secrecy is Secrecy.IN_URL and len(pair[form]) < 8:
            return
        if form == "variable":  # of a GraphQL operation, whose value comes beside it
            given = (
                re.compile(rb'"%s"\s*:\s*"((?:[^"\\]|\\.)+)"' % pair[form]).search(data) if not code else None
            )
            if given and secrecy_under(name, given[1].decode(errors="replace")):
                yield from self._masked(given, 1, _unescape_json, secrecy)
            return
        if form == "element" and data[start - 1 : start] not in (b"<", b":"):
            return
        if form == "next":  # only a list's first item names the second, as an event's or a header's name does
            fits = can_be_paired if data.startswith(b'"]', pair.end()) and not code else is_noise
            if not (data.endswith(b'["', 0, start) and fits(pair[form].decode())):
                return
        if form == "number":
            if secrecy is Secrecy.PASSWORD and not code and data[start : pair.end(1)] != b"pass":
                quote = pair[0][len(pair[1]) :].partition(b'"')[0] + b'"'
                yield (
                    *pair.span(form),
                    quote + self._secrets.mask(pair[form].decode(), secrecy, self.origin).encode() + quote,
                )
            return
        if (
            code
            and in_url
            and (data[start - 1 : start] not in b"?&#;%" or b"(" in pair[form] or b"," in pair[form])
        ):
            return
        value = pair[form].decode(errors="replace")
        if (code and not (is_mixed(value) or is_noise(value))) or not secrecy_under(name, value):
            return
        is_argument = form == "query" and _BEFORE_AN_ARGUMENT.match(data, max(start - 1, 0), start)
        if is_argument and (is_expression(value) or (secrecy is Secrecy.IN_URL and not is_noise(value))):
            return
        loose = code or form == "bearer"
        yield from self._masked(pair, form, _DECODERS.get(form, str), Secrecy.IF_RANDOM if loose else secrecy)

    def _assignment(self, name: str, pair: re.Match[bytes]) -> Iterator[Replacement]:
        form = pair.lastgroup or ""
        if is_assigned_a_secret(name, value := pair[form].decode(errors="replace")):
            secrecy = Secrecy.TOKEN if is_noise(value) else Secrecy.PASSWORD
            yield from self._masked(pair, form, str, secrecy)

    def _prose(
        self, before: bytes, pair: re.Match[bytes], named: Secrecy | None, code: bool
    ) -> Iterator[Replacement]:
        value, joint = pair["prose"].decode(errors="replace"), pair["joint"].decode()
        lead = before.decode(errors="replace")
        secrecy = secrecy_in_prose(lead, named, value)
        from_a_person = self.origin is Origin.AGENT
        if not secrecy or (code and not is_noise(value)):
            return
        if joint == " " and is_passed_as_an_argument(lead, value):
            return
        if is_a_secret_in_prose(value, secrecy, joint, quoted=bool(pair["mark"]), loosely=from_a_person):
            yield *pair.span("prose"), self._secrets.mask(value, secrecy, self.origin).encode()

    def _tag(self, data: bytes, start: int) -> Iterator[Replacement]:
        if not (tag := _TAG.match(data, start)):
            return
        found = {each[1].decode().lower(): each for each in _ATTRIBUTE.finditer(data, *tag.span(1))}
        attributes = {
            name: each[each.lastindex or 0].decode(errors="replace") for name, each in found.items()
        }
        holder = found.get("value") or found.get("content")
        value = attributes.get("value", attributes.get("content"))
        if holder and (secrecy := field_secrecy(attributes, value)) and b"{" not in holder[0]:
            yield from self._masked(holder, holder.lastindex or 0, html.unescape, secrecy)

    def _masked(
        self, found: re.Match[bytes], group: int | str, decode: Callable[[str], str], secrecy: Secrecy
    ) -> Iterator[Replacement]:
        value = decode(found[group].decode(errors="replace"))
        if secrecy is not Secrecy.IF_RANDOM or looks_random(value):
            masked = self.mask_whole(value, secrecy)
            if masked != value:
                yield *found.span(group), masked.encode()

    def mask_whole(self, value: str, secrecy: Secrecy) -> str:
        """Mask a value that stands in a secret place, and learn any secret that it wraps."""
        scheme, _, credentials = value.partition(" ")
        if (
            scheme.lower() == "bearer"
            and credentials
            and not (self.origin is Origin.SERVER and is_word(credentials))
        ):
            return f"{scheme} {self._secrets.mask(credentials, Secrecy.TOKEN, self.origin)}"
        within = self.mask_text(value)
        if self.origin is Origin.SERVER and is_wording(value, of_a_password=secrecy is Secrecy.PASSWORD):
            return within
        if value.startswith("/") and is_no_secret(value) and self.origin is not Origin.AGENT:
            return within
        if secrecy is Secrecy.IF_RANDOM and (value.startswith(("{", "[")) or not looks_random(value)):
            return within
        return self._secrets.mask(value, secrecy, self.origin)
