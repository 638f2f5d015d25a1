"""The line of suite that would settle a doubt about some effects."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable

from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import Action
from replay.text.urls import origin_of, path_and_query
from replay.trial.effects import Effect
from replay.trial.trial import Trial

_MOST_SIBLINGS = 3


def ignore_line(effects: Iterable[Effect]) -> str:
    """It fits them all. Many addresses that differ only in their last part, as by an id, become one."""
    fitting = dict.fromkeys(map(_field_and_glob, effects))
    siblings = Counter((field, _any_last_part(glob)) for field, glob in fitting)
    matchers = dict.fromkeys(
        (field, wide if siblings[field, wide := _any_last_part(glob)] > _MOST_SIBLINGS else glob)
        for field, glob in fitting
    )
    written = (f"{{{field}, target: {json.dumps(glob, ensure_ascii=False)}}}" for field, glob in matchers)
    return f"ignore: [{', '.join(written)}]"


def _any_last_part(glob: str) -> str:
    folder = glob.rpartition("/")[0]
    return f"{folder}/*" if folder.strip("*") else glob


def start_page_advice(trial: Trial, evidence: Collection[str]) -> str:
    """For effects of a first page that the agent opened itself, where nothing says that it is the start page."""
    first = next(iter(trial.agent_steps), None)
    if not isinstance(first, Action) or first.kind != "navigate" or not trial.navigations:
        return ""
    if trial.navigations[0].at < first.at or trial.start_url or trial.cassette.started.url:
        return ""
    loading = (effect for effect in trial.effects_of(first) if effect.kind != "navigation")
    if not any(effect.id in evidence for effect in loading):
        return ""
    return f"; if {first.id} only opened the start page, add to the case: url: {first.target}"


def _field_and_glob(effect: Effect) -> tuple[str, str]:
    # Without the query and the origin, which hold values and differ from run to run.
    target, query, _ = effect.target.partition("?")
    if effect.kind != "storage" and origin_of(target):
        target = "*" + path_and_query(target) + "*" * ("#" in target)
    glob = re.sub(r"\*+", "*", PLACEHOLDER.sub("*", target) + "?*" * bool(query)).strip() or "*"
    field = "method" if effect.method == effect.operation else "operation"
    return f"{field}: {effect.operation}", glob
