"""Which effects `show` folds away. It is a guess, made for the eye: no verdict depends on it."""

from collections import defaultdict

from replay.trial.effects import Effect, Signature
from replay.trial.supplied import Supplied
from replay.trial.trial import Trial

_ASSETS = frozenset({"script", "stylesheet", "image", "font", "media", "manifest"})
_ROUTINE = 3  # steps that cause the same write


def housekeeping(trial: Trial) -> set[Effect]:
    """All but the agent's writes to the site, what failed, and what a call did."""
    causes: defaultdict[Signature, set[str | None]] = defaultdict(set)
    for effect in trial.effects:
        causes[effect.signature].add(effect.cause.step)
    supplied = Supplied(trial.agent_steps)
    told: set[tuple[Signature, str]] = set()

    def is_notable(effect: Effect) -> bool:
        request = effect.request
        failed = request and effect.kind == "network" and ((request.status or 0) >= 400 or effect.blocked)
        if effect.calls:
            return bool(failed) or effect.source not in _ASSETS
        if effect.cause.by == "page" or effect.writes is False:
            return bool(failed) and (effect.writes is not False or effect.source not in _ASSETS)
        if effect.kind in ("download", "clipboard") or failed:
            return True
        if effect.kind != "network" or effect.operation == "websocket.connect":
            return False
        values = {(effect.signature, value) for _, value in supplied.carried_by(effect)}
        is_news = not values <= told
        told.update(values)
        return is_news or len(causes[effect.signature]) < _ROUTINE

    return {effect for effect in trial.effects if effect.kind == "dom" or not is_notable(effect)}
