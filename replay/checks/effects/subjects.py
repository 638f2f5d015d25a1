"""Effects and matchers, named so that the same fault reads the same in every trial."""

import re

from replay.cassette.redaction.printing import printable
from replay.checks.effects.fingerprints import stable_target
from replay.checks.effects.matcher import EffectMatcher
from replay.trial.effects import Effect
from replay.trial.noise import path_without_ids

_LOGIN_OR_PORT = re.compile(r"(?<=://)[^/]*@|(?<=[\w\]]):\d+(?=/|$)")
# A segment with a digit in it, unless it is a word like `v2` or `oauth2`.
_NUMBERED = re.compile(r"(?<=/)(?<!//)(?![a-z]+\d(?:/|$))[^/]*\d[^/]*")


def name_of_effect(effect: Effect) -> str:
    target = stable_target(effect, "") if effect.kind == "dom" else effect.target
    return f"{effect.operation} {_place(target)}".strip()


def name_of_matcher(matcher: EffectMatcher) -> str:
    what = matcher.operation or matcher.method or matcher.kind
    where = _place(matcher.pattern or matcher.target or matcher.url or "")
    return " ".join(filter(None, [what, where, matcher.graphql])) or "an effect"


def _place(target: str) -> str:
    if target.startswith(("blob:", "data:")):
        return target[:5]
    # Redacted first, since a secret that has lost a part would no longer be found.
    path = re.split(r"\?|(?<=.)#", printable(target))[0]
    return _NUMBERED.sub("*", path_without_ids(_LOGIN_OR_PORT.sub("", path)))
