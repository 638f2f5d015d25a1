"""One thing in a trial, by its evidence id, with all that is known of it."""

from collections.abc import Iterable

from replay.cassette.records import (
    Action,
    ConsoleMessage,
    DomChanged,
    Headers,
    Json,
    Message,
    ModelReplied,
    ModelRequested,
)
from replay.errors import InputError
from replay.text.json_text import parsed
from replay.timeline.details import logged_objects
from replay.timeline.summary import (
    call_summary,
    cause_summary,
    effect_summary,
    record_summary,
    request_summary,
)
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.readable import as_text, multipart_text
from replay.trial.requests import Request, header
from replay.trial.steps import Step
from replay.trial.trial import Trial

Item = Call | Action | Request | Effect | Message | ModelRequested | ConsoleMessage | DomChanged
Fields = dict[str, Json]


def find_item(trial: Trial, identity: str) -> Item:
    kinds: dict[str, Iterable[Item]] = {
        "call": trial.calls,
        "action": trial.actions,
        "command": trial.actions,
        "request": trial.requests,
        "effect": trial.effects if identity.startswith("effect") else (),
        "message": trial.conversation,
        "model": trial.records(ModelRequested),
        "console": trial.console,
        "dom": trial.records(DomChanged) if identity.startswith("dom") else (),
    }
    kind = identity.partition(":")[0]
    if kind not in kinds:
        raise InputError(
            f"{identity} is not an id that can be shown; give one such as action:3, of the kinds {', '.join(kinds)}"
        )
    items = {item.id: item for item in kinds[kind] if item.id.startswith(kind)}
    if identity not in items:
        last = f"; its last is {list(items)[-1]}" if items else f", nor any other {kind}"
        raise InputError(f"{trial.cassette.path} has no {identity}{last}")
    return items[identity]


def item_details(trial: Trial, item: Item) -> Fields:
    match item:
        case Call():
            return call_summary(item, []) | _caused_by(trial, item)
        case Action():
            return record_summary(item) | _caused_by(trial, item)
        case Request():
            return _request(trial, item)
        case Effect():
            return effect_summary(item) | _sent(trial, item)
        case ModelRequested():
            return _model_call(trial, item)
        case ConsoleMessage():
            objects = logged_objects(trial).get(item.number, [])
            return record_summary(item) | {"objects": objects, "cause": cause_summary(trial.cause_of(item))}
        case Message():
            return record_summary(item)
    return {"id": item.id, "at": item.at}


def _caused_by(trial: Trial, step: Step) -> Fields:
    effects = trial.effects_of(step)
    return {
        "effects": [_brief(each) | _sent(trial, each) for each in effects if each.kind != "dom"],
        "changed": list(dict.fromkeys(each.target for each in effects if each.kind == "dom")),
        "console": [record_summary(each) for each in trial.console if trial.cause_of(each).step == step.id],
    }


def _brief(effect: Effect) -> Fields:
    told = {"id": effect.id, "what": f"{effect.operation} {effect.target}", "uncertain": not effect.certain}
    return told | {"blocked": effect.blocked, "value": effect.value}


def _sent(trial: Trial, effect: Effect) -> Fields:
    if effect.message:
        return {"body": _body(trial, effect.message.body)}
    if not ((request := effect.request) and effect.kind == "network"):
        return {}
    return {
        "status": request.status,
        "error": request.network_error,
        "body": _body(trial, request.body, request.headers),
    }


def _request(trial: Trial, request: Request) -> Fields:
    effect = next((each for each in trial.effects if each.request is request), None)
    return request_summary(request) | {
        "cause": effect and cause_summary(effect.cause),
        "headers": [f"{name}: {value}" for name, value in request.headers],
        "body": _body(trial, request.body, request.headers),
        "response_headers": [f"{name}: {value}" for name, value in request.response_headers],
        "response_body": _body(trial, request.response_body, request.response_headers),
        "messages": [
            {"at": each.at, "from": "page" if each.sent else "server", "body": _body(trial, each.body)}
            for each in request.messages
        ],
    }


def _model_call(trial: Trial, asked: ModelRequested) -> Fields:
    def stored(number: int | None) -> Json:
        return parsed(_body(trial, number) or "null")

    settings = stored(asked.body)
    reply = next((each for each in trial.records(ModelReplied) if each.model_call == asked.number), None)
    return record_summary(asked) | {
        "body": {
            name: stored(value["$blob"]) if isinstance(value, dict) and "$blob" in value else value
            for name, value in (settings.items() if isinstance(settings, dict) else ())
        },
        "messages": list(map(stored, asked.messages)),
        "reply": reply and record_summary(reply) | {"body": stored(reply.body)},
    }


def _body(trial: Trial, number: int | None, headers: Headers | None = None) -> str | None:
    if number is None:
        return None
    if (data := trial.body(number)) is None:
        return "[not recorded]"
    kind = header(headers or [], "content-type")
    text = multipart_text(data, kind) if kind.startswith("multipart/") else as_text(data, kind)
    return f"[{len(data):,} bytes that are not text]" if text is None else text
