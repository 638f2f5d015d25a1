"""A call's effects in a form that stays the same from run to run, and holds no values."""

import hashlib
import json
import re
from collections.abc import Iterable

from replay.text.urls import origin_of
from replay.trial.effects import Effect
from replay.trial.noise import path_without_ids

_PORT = re.compile(r":\d+$")


def stable_target(effect: Effect, site: str) -> str:
    """Without the site's own origin, any port, the query's values or an element's classes."""
    target = effect.target
    if effect.kind == "dom":
        return target if target.startswith("#") else target.partition(".")[0]
    if effect.kind == "network" and effect.url:
        target = effect.url
    if effect.kind != "storage" and target.startswith(("blob:", "data:")):
        return target[:5]
    if not (origin := origin_of(target)):
        return target
    path, _, query = re.sub(r"^[^/]*//[^/?#]*", "", target).partition("#")[0].partition("?")
    names = sorted({name for name, equals, _ in (pair.partition("=") for pair in query.split("&")) if equals})
    own = origin.replace("ws", "http", 1) == site if origin.startswith("ws") else origin == site
    return f"{'' if own else _PORT.sub('', origin)}{path}{'?' if query else ''}{'&'.join(names)}"


def effect_print(effects: Iterable[Effect], site: str) -> list[str]:
    return without_ids(
        f"{effect.kind}:{effect.operation}:{stable_target(effect, site)}" for effect in effects
    )


def without_ids(lines: Iterable[str]) -> list[str]:
    """Older reports have ids in their lines, so theirs pass through here too."""
    return sorted(set(map(path_without_ids, lines)))


def fingerprint(lines: list[str]) -> str:
    return hashlib.sha256(json.dumps(lines).encode()).hexdigest()[:16]
