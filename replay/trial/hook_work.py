"""What happened on the page while a suite's hooks ran, before the agent or after it."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from replay.trial.effects import Effect, Signature

if TYPE_CHECKING:
    from replay.trial.trial import Trial


def mark_hook_work(effects: Iterable[Effect], trial: "Trial") -> None:
    """What the agent set going is still its own when it lands late, until a hook has moved the page on."""
    began, stopped = trial.agent_from, trial.cleanup_from
    if not began and stopped == math.inf:
        return
    touched = min(
        (each.at for each in (*trial.actions, *trial.navigations) if each.at > stopped), default=math.inf
    )
    for effect in (effect for effect in effects if effect.basis != "stack"):
        trails = effect.stack and effect.stack.deferred and not effect.evaluated and effect.at < touched
        effect.by_hook = effect.at < began or (effect.at > stopped and not trails)


def habits_under_hooks(trial: "Trial") -> set[Signature]:
    """What the page did by itself before the agent began: before a hook's first input, or more than once."""
    touched = next((action.at for action in trial.actions if action.kind != "navigate"), math.inf)
    habits, seen = set(), set()
    for effect in trial.effects:
        if effect.by_hook and effect.at < trial.agent_from and not effect.evaluated:
            if effect.at < touched or effect.signature in seen:
                habits.add(effect.signature)
            seen.add(effect.signature)
    return habits
