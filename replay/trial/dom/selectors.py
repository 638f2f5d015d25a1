"""Parses a CSS selector into a filter. tinycss2 does the tokens, escapes and An+B."""

from collections import deque
from functools import lru_cache
from typing import Any

import tinycss2
from tinycss2.nth import parse_nth

from replay.trial.dom import matching
from replay.trial.dom.matching import Complex, Compound, Filter, SelectorError
from replay.trial.dom.pseudo_classes import PSEUDO_CLASSES

Token = Any
_COMBINATORS = (">", "+", "~")
_NTH = ("nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type")
_MAX_NESTING = 32


@lru_cache(maxsize=1024)
def compile_selector(css: str) -> Filter:
    try:
        return matching.any_of(
            _selector_list(tinycss2.parse_component_value_list(css, skip_comments=True), ())
        )
    except SelectorError as error:
        raise SelectorError(f"cannot use the selector {css!r}: {error}") from None


def _selector_list(tokens: list[Token], within: tuple[str, ...]) -> list[Complex]:
    """`within` names the functions that enclose these tokens, outermost first."""
    if len(within) > _MAX_NESTING:
        raise SelectorError(f"it nests more than {_MAX_NESTING} deep")
    groups: list[deque[Token]] = [deque()]
    for token in tokens:
        if token == ",":
            groups.append(deque())
        else:
            groups[-1].append(token)
    return [_complex(group, within) for group in groups]


def _complex(tokens: deque[Token], within: tuple[str, ...]) -> Complex:
    selector: Complex = []
    _skip_space(tokens)
    while tokens or not selector:
        combinator = " "
        if tokens and tokens[0] in _COMBINATORS and (selector or within[-1:] == ("has",)):
            combinator = tokens.popleft().value
            _skip_space(tokens)
        selector.append((combinator, _compound(tokens, within)))
        _skip_space(tokens)
    return selector


def _compound(tokens: deque[Token], within: tuple[str, ...]) -> Compound:
    if not tokens:
        raise SelectorError("it ends where a name, a class or an id should follow")
    compound: Compound = []
    if tokens[0] in _COMBINATORS:
        raise _unexpected(tokens[0])
    if tokens[0].type == "ident":
        compound.append(matching.named(tokens.popleft().value))
    elif tokens[0] == "*":
        tokens.popleft()
    while tokens and tokens[0].type != "whitespace" and tokens[0] not in _COMBINATORS:
        token = tokens.popleft()
        if token.type == "hash" and token.is_identifier:
            compound.append(matching.identified("id", "=", token.value))
        elif token == "." and tokens and tokens[0].type == "ident":
            compound.append(matching.identified("class", "~=", tokens.popleft().value))
        elif token.type == "[] block":
            compound.append(_attribute(token))
        elif token == ":" and tokens:
            compound += _pseudo_class(tokens.popleft(), within)
        else:
            raise _unexpected(token)
    return compound


def _attribute(block: Token) -> Filter:
    parts = [token for token in block.content if token.type != "whitespace"]
    if "|" in parts or (parts and parts[0].type == "ident" and parts[0].lower_value.startswith("xlink:")):
        raise SelectorError("namespaces are not supported")
    match [token.type for token in parts]:
        case ["ident"]:
            return matching.with_attribute(parts[0].value)
        case ["ident", "literal", "ident" | "string", *flags] if flags in ([], ["ident"]):
            name, operator, wanted = (token.value for token in parts[:3])
            flag = parts[3].lower_value if flags else ""
            if operator in matching.ATTRIBUTE_OPERATORS and flag in ("", "i", "s"):
                return matching.with_attribute(name, operator, wanted, flag)
    raise SelectorError('an attribute test should look like [name] or [name="value"]')


def _pseudo_class(token: Token, within: tuple[str, ...]) -> Compound:
    if token == ":":
        raise SelectorError("a pseudo-element is not part of the DOM")
    if token.type not in ("ident", "function"):
        raise _unexpected(token)
    name = token.lower_value if token.type == "ident" else token.lower_name
    if token.type == "ident":
        if name in PSEUDO_CLASSES:
            return PSEUDO_CLASSES[name]
    elif name in ("is", "where", "not"):
        return [matching.any_of(_selector_list(token.arguments, (*within, name)), negated=name == "not")]
    elif name == "has":
        if name in within:
            raise SelectorError(":has() cannot stand inside :has()")
        return [matching.having(_selector_list(token.arguments, (*within, name)))]
    elif name in _NTH:
        return [_nth(name, token.arguments, within)]
    raise SelectorError(f":{name} is not a pseudo-class that a recording can answer")


def _nth(name: str, arguments: list[Token], within: tuple[str, ...]) -> Filter:
    of_type, among = name.endswith("type"), None
    words = [token.lower_value if token.type == "ident" else None for token in arguments]
    if "of" in words and not of_type:
        split = words.index("of")
        among = matching.any_of(_selector_list(arguments[split + 1 :], (*within, name)))
        arguments = arguments[:split]
    try:
        formula = parse_nth(arguments)
    except (StopIteration, AttributeError):  # what it raises when the formula stops short
        formula = None
    if formula is None:
        raise SelectorError(f":{name}() needs a number or a formula such as 2n+1")
    return matching.at_position(*formula, from_end="last" in name, of_type=of_type, among=among)


def _skip_space(tokens: deque[Token]) -> None:
    while tokens and tokens[0].type == "whitespace":
        tokens.popleft()


def _unexpected(token: Token) -> SelectorError:
    if token == "|":
        return SelectorError("namespaces are not supported")
    return SelectorError(f"it is not valid CSS at column {token.source_column}")
