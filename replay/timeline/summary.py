"""The JSON of `show --json`. Other people's scripts read it, so fields are only ever added."""

import math

import msgspec

from replay.cassette.records import GaveUp, Json, Numbered, Record, ToolAdded
from replay.trial.calls import Call
from replay.trial.cause import Cause
from replay.trial.effects import Effect
from replay.trial.requests import Request
from replay.trial.trial import Trial


def summary(trial: Trial) -> dict[str, Json]:
    started = trial.cassette.started
    return {
        "complete": trial.cassette.complete,
        "ended": record_summary(trial.ended) | _hooks(trial) if trial.ended else None,
        "gaps": [record_summary(gap) for gap in trial.gaps()],
        **{key: value for key, value in record_summary(started).items() if key != "at"},
        "duration": trial.duration,
        "connected": trial.connected,
        "tools": [_tool(tool) for tool in trial.tools],
        "calls": [call_summary(call, trial.effects_of(call)) for call in trial.calls],
        "conversation": [record_summary(message) for message in trial.conversation],
        "answer": trial.answer,
        "tokens": trial.tokens,
        "state": trial.state,
        "actions": [
            record_summary(action) | {"effects": list(map(effect_summary, trial.effects_of(action)))}
            for action in trial.actions
        ],
        "gave_up": [record_summary(wait) for wait in trial.records(GaveUp)],
        "requests": [request_summary(request) for request in trial.requests],
        "effects": [effect_summary(effect) for effect in trial.effects],
        "console": [
            record_summary(logged) | {"cause": cause_summary(trial.cause_of(logged))}
            for logged in trial.console
        ],
    }


def record_summary(record: Record) -> dict[str, Json]:
    fields = {
        name: msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else value
        for name, value in msgspec.structs.asdict(record).items()
    }
    if isinstance(record, Numbered):
        del fields["number"]
        return {"id": record.id, **fields}
    return fields


def _hooks(trial: Trial) -> dict[str, Json]:
    """The agent's time, where hooks ran around it."""
    until = trial.cleanup_from
    return {"agent_from": min(trial.agent_from, until), "agent_until": until} if until < math.inf else {}


def _tool(tool: ToolAdded) -> dict[str, Json]:
    return {"name": tool.name, **record_summary(tool)}


def call_summary(call: Call, effects: list[Effect]) -> dict[str, Json]:
    return {
        "id": call.id,
        "name": call.name,
        "input": call.input,
        "status": call.status,
        "output": call.output,
        "error": call.error,
        "later_outputs": call.later_outputs,
        "at": call.started,
        "duration": None if call.ended is None else call.ended - call.started,
        "tab": call.tab,
        "parent": call.parent and f"call:{call.parent}",
        "setup": call.setup,
        "effects": [effect_summary(effect) for effect in effects],
    }


def effect_summary(effect: Effect) -> dict[str, Json]:
    optional = {
        "method": effect.method,
        "url": effect.url,
        "crossOrigin": effect.cross_origin,
        "source": effect.source,
        "value": effect.value,
        "details": effect.counts or None,
    }
    return {
        "id": effect.id,
        "kind": effect.kind,
        "operation": effect.operation,
        "target": effect.target,
        "mutating": effect.mutating,
        "blocked": effect.blocked,
        **{key: value for key, value in optional.items() if value is not None},
        "at": effect.at,
        "calls": [f"call:{number}" for number in effect.calls],
        "basis": effect.basis,
        "certain": effect.certain,
        "cause": cause_summary(effect.cause),
    }


def cause_summary(cause: Cause) -> dict[str, Json]:
    return {"by": cause.by, "rule": cause.rule, "steps": list(cause.steps)}


def request_summary(request: Request) -> dict[str, Json]:
    return {
        "id": request.id,
        "at": request.sent.at,
        "method": request.method,
        "url": request.url,
        "type": request.sent.type,
        "status": request.status,
        "mime": request.mime,
        "finished": request.ended is not None,
        "error": request.error,
        "has_body": request.response_body is not None,
        "messages": len(request.messages),
    }
