"""Effectprint's `.effectprint.json`: a suite of one case, which any cassette is graded as."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from replay.cassette.records import Json
from replay.checks.effects.matcher import DeclaredEffect, EffectMatcher, from_text
from replay.checks.effects.rules import ToolContract
from replay.checks.strict_model import Model, Text
from replay.suites.model import Suite

# Effectprint gives a call five seconds, and a call that takes longer fails.
_LIMITS = {"seconds": None, "tool_seconds": 5, "calls": None, "result_characters": None}


def _respelt(matcher: Json) -> Json:
    if not isinstance(matcher, dict):
        return from_text(matcher)
    return {"cross_origin" if key == "crossOrigin" else key: value for key, value in matcher.items()}


class _Tool(ToolContract):
    require: list[Annotated[DeclaredEffect, BeforeValidator(_respelt)]] = Field(default_factory=list)
    forbid: list[Annotated[EffectMatcher, BeforeValidator(_respelt)]] = Field(default_factory=list)
    allow: list[Annotated[DeclaredEffect, BeforeValidator(_respelt)]] = Field(default_factory=list)
    strict: bool = Field(False, alias="strictEffects")


class _Config(Model):
    json_schema: str | None = Field(None, alias="$schema")
    version: Literal[1]
    url: Text | None = None
    tools: dict[str, _Tool] = Field(default_factory=dict)


def recognises(data: Json) -> bool:
    if not isinstance(data, dict) or "cases" in data:
        return False
    return "version" in data or isinstance(data.get("tools"), dict)


def translate(data: Json) -> Suite:
    config = _Config.model_validate(data)
    contract = {name: tool.model_dump(exclude_unset=True) for name, tool in config.tools.items()}
    case = {"id": "contract", "any_cassette": True, "checks": [{"contract": contract}]}
    return Suite.model_validate(
        {**({"url": config.url} if config.url else {}), "limits": _LIMITS, "cases": [case]}
    )
