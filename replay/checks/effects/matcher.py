"""The one effect matcher. Its answer is None when it depends on something redacted or not recorded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Any, ClassVar, Self, get_args

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import EffectKind, Json
from replay.checks.effects.addresses import (
    ADDRESSED_KINDS,
    can_be_an_address,
    every_spelling,
    with_any_parameter,
)
from replay.checks.effects.bodies import body_matches
from replay.checks.effects.globs import glob_matches
from replay.checks.effects.words import effectprint_source, unknown_word
from replay.checks.matcher import Expected, ExpectedCount, matches, shown
from replay.checks.strict_model import Mistake, Model, Text
from replay.checks.suite_secrets import without_secrets
from replay.checks.truth import Truth, all_hold, any_holds, negated
from replay.text.urls import origin_of
from replay.text.words import suggestion
from replay.trial.effects import Effect
from replay.trial.request_contents import RequestContents

EFFECT_KINDS: tuple[str, ...] = get_args(EffectKind)
_NOT_MATCHED = {"at_most", "at_least", "any_cause", "last"}
_CARRIED = {"status", "body", "value", "response"}
_REMOVES = re.compile("remove|delete|clear", re.IGNORECASE)
_QUERY = re.compile(r"\?(?:\*|\w+=)")
_OPERATION_NAME = re.compile(r"[^\s{}()]+")

_Sort = tuple[tuple[str, ...], str | None, str | None]  # kinds, and globs for the operation and the method


@dataclass(slots=True, eq=False)
class Observed:
    """An effect as a check sees it."""

    effect: Effect
    mutating: Truth
    certain: bool = True  # that it is the work of whoever is being checked

    @property
    def contents(self) -> RequestContents | None:
        return self.effect.contents

    @property
    def label(self) -> str:
        """Without the query, so that it holds no values and is the same from run to run."""
        return f"{self.effect.kind}:{self.effect.operation}:{self.effect.target.partition('?')[0]}"


class EffectMatcher(Model):
    """Everything given must fit. Text is a glob."""

    known_kinds: ClassVar[tuple[str, ...]] = EFFECT_KINDS
    pattern: Text | None = None  # against `kind:operation:target`
    kind: Text | None = None
    operation: Text | None = None
    method: Text | None = None
    target: Text | None = None
    url: Text | None = None
    source: Text | None = None
    mutating: bool | None = None
    blocked: bool | None = None
    cross_origin: bool | None = None
    status: ExpectedCount = None
    body: Expected = None  # of a request, or a socket's message
    value: Expected = None  # that was stored
    response: Expected = None  # its body
    graphql: Text | None = None  # the name of an operation

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not self.model_fields_set - _NOT_MATCHED:
            raise Mistake("needs something to match, such as `kind`, `method` or `target`")
        if not self.kinds:
            advice = suggestion(self.kind or (self.pattern or "").partition(":")[0], self.known_kinds)
            raise Mistake(f"no effect is of this kind; {advice}", *(["kind"] if self.kind else []))
        if self.pattern and self.pattern.count(":") < 2 and not {"*", "?"} & set(self.pattern):
            raise Mistake(f"matches nothing; write kind:operation:target, as in '{self.pattern}:*'")
        for field in ("method", "operation", "source"):
            if (glob := getattr(self, field)) and (fault := unknown_word(field, glob)):
                raise Mistake(fault, field)
        for field in ("target", "url"):
            if (
                (glob := getattr(self, field))
                and self._means_an_address(glob)
                and not can_be_an_address(glob)
            ):
                raise Mistake(
                    "matches no address; start it with /, http:// or *, or give another `kind`", field
                )
        for field in ("body", "response", "graphql"):
            if getattr(self, field) is not None and "network" not in self.kinds:
                raise Mistake("only a request has one; for what a form sent, use `kind: network`", field)
        if self.value is not None and self.kinds == ["network"]:
            raise Mistake("a request has none; use `body`", "value")
        if self.graphql and not _OPERATION_NAME.fullmatch(self.graphql):
            raise Mistake("matches no operation; give its name alone, such as `AddToCart`", "graphql")
        head, *rest = (self.pattern or "").split(":")
        if (
            rest
            and "*" not in head
            and (fault := unknown_word("operation", "".join(rest[0].partition("*")[:2])))
        ):
            raise Mistake(fault)
        return self

    def _means_an_address(self, glob: str) -> bool:
        by_method = self.method not in (None, "*")
        return (
            by_method
            or ADDRESSED_KINDS.issuperset(self.kinds)
            or ("/" in glob and "network" in self.kinds and not self.operation)
        )

    @cached_property
    def kinds(self) -> list[str]:
        """The kinds of effect that it can match."""
        head, star, _ = (self.pattern or "*").partition(":")[0].partition("*")
        globs = (self.kind or "*", head + star)
        return [kind for kind in self.known_kinds if all(glob_matches(glob, kind) for glob in globs)]

    @property
    def reads_the_dom(self) -> bool:
        beyond_it = self.model_fields_set & {"mutating", "cross_origin", "graphql", *_CARRIED}
        return "dom" in self.kinds and not beyond_it and self.method in (None, "*")

    @property
    def may_be_in_the_dom(self) -> bool:
        """Whether its `place` can be that of a change to the DOM."""
        return (
            self.mutating is None
            and self.cross_origin is None
            and _is_of_sort(self._sort, "dom", "dom.mutate", None) is not False
        )

    def fits(self, seen: Observed) -> Truth:
        return self._fits(seen, False)

    def bans(self, seen: Observed) -> Truth:
        """Like `fits`, however the address or the body is spelt."""
        return self._fits(seen, True)

    def _fits(self, seen: Observed, loosely: bool) -> Truth:
        effect = seen.effect
        if (of_sort := _is_of_sort(self._sort, effect.kind, effect.operation, effect.method)) is False:
            return False
        return all_hold([of_sort, all_hold(self._truths(seen, loosely=loosely))])

    @cached_property
    def _sort(self) -> _Sort:
        return tuple(self.kinds), self.operation, self.method

    def _truths(self, seen: Observed, *, loosely: bool) -> Iterator[Truth]:
        effect = seen.effect
        if self.mutating is not None:
            # A change to the DOM is neither a read nor a write.
            yield effect.kind != "dom" and (seen.mutating if self.mutating else negated(seen.mutating))
        yield self.blocked is None or self.blocked is effect.blocked
        if self.cross_origin is not None:
            # Origins that read the same are the same, but a placeholder can make them read differently.
            hidden = effect.cross_origin and is_redacted(origin_of(effect.url or ""))
            yield None if hidden else self.cross_origin is effect.cross_origin
        for glob, head, address in (
            (self.target, "", effect.target),
            (self.url, "", effect.url or effect.target),
            (self.pattern, f"{effect.kind}:{effect.operation}:", effect.target),
        ):
            if glob is not None:
                spellings = every_spelling(address, effect, glob) if loosely else [address]
                widened = with_any_parameter(glob) if loosely else glob
                yield any_holds(glob_matches(widened, head + each) for each in spellings)
                # In what allows, `/posts/5?*` must not reach `/posts/55` or `/posts/5/delete`.
                if not (loosely or head) and (query := _QUERY.search(glob)):
                    yield glob_matches(glob[: query.start()], address.partition("?")[0])
        if self.source is not None:
            yield glob_matches(self.source, effect.source or "") or self.source == effectprint_source(effect)
        if self.status is not None:
            yield self.status_fits(effect)
        is_message = effect.operation == "websocket.send"
        if self.value is not None:
            if effect.value is None:  # a store's own values are not recorded
                yield (
                    None
                    if effect.kind in ("storage", "cookie") and not _REMOVES.search(effect.operation)
                    else False
                )
            else:
                yield body_matches(self.value, effect, loosely=loosely)
        if self.body is not None:
            yield (is_message or seen.contents is not None) and body_matches(
                self.body, effect, loosely=loosely
            )
        if self.response is not None:
            answer = effect.answer
            yield seen.contents is not None and (None if answer is None else matches(self.response, answer))
        if self.graphql is not None and seen.contents is None:
            yield None if is_message else False
        elif self.graphql is not None and seen.contents:
            operations = seen.contents.operations
            names = (
                name for each in operations or () for name in (each.name, *(each.fields if loosely else ()))
            )
            yield (
                None if operations is None else any_holds(glob_matches(self.graphql, name) for name in names)
            )

    def status_fits(self, effect: Effect) -> Truth:
        request = effect.request
        if request is None or effect.kind == "cookie" or request.blocked or request.withheld:
            return False
        return None if request.status is None else matches(self.status, request.status)

    @cached_property
    def place(self) -> "EffectMatcher":
        """It, whatever was sent and answered."""
        fields = self.model_fields_set - _NOT_MATCHED - _CARRIED
        return EffectMatcher.model_construct(**{name: getattr(self, name) for name in fields})

    def shares_a_path_with(self, seen: Observed) -> bool:
        """Whether it would fit, but for the query and what was sent and answered."""
        path, has_query, _ = (self.target or "").partition("?")
        if seen.effect.kind not in self.kinds:
            return False
        place = self.place.model_copy(update={"target": f"{path}?*"}) if has_query else self.place
        return place.fits(seen) is not False

    @cached_property
    def written(self) -> str:
        fields = without_secrets(self.model_dump(exclude_unset=True, exclude=_NOT_MATCHED))
        return shown(self.pattern if fields.keys() == {"pattern"} else fields)


class DeclaredEffect(EffectMatcher):
    at_most: NonNegativeInt | None = None  # times
    at_least: PositiveInt = 1  # times, of a required effect
    last: bool = False  # a required write must be the last to its place, as of an autosave
    any_cause: bool = False  # a required effect may also be one that nothing explains


class Ignored(EffectMatcher):
    """It may also name the timers that are still pending at the end, by the script that set them."""

    known_kinds = (*EFFECT_KINDS, "timer")

    def fits_timer(self, script: str) -> bool:
        globs = filter(None, (self.target, self.url))
        return (
            self.model_fields_set <= {"kind", "target", "url"}
            and "timer" in self.kinds
            and all(glob_matches(glob, script) for glob in globs)
        )


@lru_cache(maxsize=4096)
def _is_of_sort(wanted: _Sort, kind: str, operation: str, method: str | None) -> Truth:
    """Effects are of few sorts, and most are of another than a matcher's."""
    kinds, globs, texts = wanted[0], wanted[1:], (operation, method or "")
    return kind in kinds and all_hold(
        glob is None or glob_matches(glob, text) for glob, text in zip(globs, texts, strict=True)
    )


def from_text(written: Any) -> Json:
    """`storage` is a kind; other text is a glob against `kind:operation:target`."""
    if isinstance(written, str):
        return {"kind" if written.strip().isalpha() else "pattern": written}
    return dict(written.model_dump(exclude_unset=True)) if type(written) is EffectMatcher else written


Matcher = Annotated[EffectMatcher, BeforeValidator(from_text, json_schema_input_type=str | EffectMatcher)]
Declared = Annotated[DeclaredEffect, BeforeValidator(from_text, json_schema_input_type=str | DeclaredEffect)]
Ignoring = Annotated[Ignored, BeforeValidator(from_text, json_schema_input_type=str | Ignored)]
OneOrMoreMatchers = Annotated[
    list[Matcher],
    Field(min_length=1),
    BeforeValidator(
        lambda given: given if isinstance(given, list) else [given],
        json_schema_input_type=Matcher | list[Matcher],
    ),
]
