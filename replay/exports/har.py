"""HAR 1.2, with bodies."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http.client import responses
from urllib.parse import parse_qsl, urljoin

from replay.cassette.records import Headers, Json
from replay.exports.json_lines import as_text
from replay.trial.requests import Request, header
from replay.trial.responses import Response, Responses
from replay.trial.trial import Trial


def har(trial: Trial) -> Iterator[str]:
    started = trial.cassette.started
    began = datetime.fromisoformat(started.time) if started.time else datetime.fromtimestamp(0, UTC)
    name, _, version = started.browser.partition("/")
    log = {
        "version": "1.2",
        "creator": {"name": "cdprecorder", "version": started.recorder},
        "browser": {"name": name, "version": version},
        "comment": "; ".join(gap.reason for gap in trial.gaps("network", "bodies")),
    }
    yield f'{{"log": {json.dumps(log)[:-1]}, "entries": [\n'
    given = Responses(trial)
    for position, request in enumerate(each for each in trial.requests if not each.url.startswith("blob:")):
        yield ",\n" * bool(position) + json.dumps(
            _entry(trial, request, given.seen_by_the_page(request), began)
        )
    yield "\n]}}\n"


def _pairs(pairs: Headers) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]


def _entry(trial: Trial, request: Request, response: Response, began: datetime) -> dict[str, Json]:
    sent = request.sent
    wait = max((request.responded or sent.at) - sent.at, 0) * 1000
    receive = max((request.ended or 0) - (request.responded or request.ended or 0), 0) * 1000
    entry: dict[str, Json] = {
        "startedDateTime": (began + timedelta(seconds=sent.at)).isoformat(timespec="milliseconds"),
        "time": wait + receive,
        "request": _request(trial, request),
        "response": _response(request, response),
        "cache": {},
        "timings": {"send": 0, "wait": wait, "receive": receive},
        "_id": request.id,
        "_resourceType": sent.type.lower(),
    }
    if sent.type == "WebSocket":
        entry["_webSocketMessages"] = [
            {
                "type": "send" if message.sent else "receive",
                "time": began.timestamp() + message.at,
                "opcode": 2 if "encoding" in (content := as_text(trial.body(message.body) or b"")) else 1,
                "data": content["text"],
            }
            for message in request.messages
        ]
    return entry


def _request(trial: Trial, request: Request) -> dict[str, Json]:
    url, body = request.url.partition("#")[0], trial.body(request.body)
    fields: dict[str, Json] = {
        "method": "GET" if request.sent.type == "WebSocket" else request.method,
        "url": url,
        "httpVersion": "",
        "cookies": _sent_cookies(request.headers),
        "headers": _pairs(request.headers),
        "queryString": _pairs(parse_qsl(url.partition("?")[2], keep_blank_values=True)),
        "headersSize": -1,
        "bodySize": len(body or b""),
    }
    if body is not None:
        # HAR 1.2 has no way to hold a binary one. Playwright reads `encoding` here, as it does in a response.
        fields["postData"] = {"mimeType": header(request.headers, "content-type"), **as_text(body)}
    return fields


def _values(headers: Headers, wanted: str) -> list[str]:
    return [value for name, value in headers if name.lower() == wanted]


def _cookie(pair: str) -> dict[str, Json]:
    name, equals, value = pair.partition("=")
    return {"name": name.strip() if equals else "", "value": (value if equals else name).strip()}


def _sent_cookies(headers: Headers) -> list[Json]:
    return [
        _cookie(pair) for value in _values(headers, "cookie") for pair in value.split(";") if pair.strip()
    ]


def _set_cookie(line: str) -> dict[str, Json]:
    pair, *rest = line.split(";")
    given = {name.strip().lower(): value.strip() for name, _, value in (each.partition("=") for each in rest)}
    cookie = _cookie(pair) | {name: given[name] for name in ("path", "domain") if name in given}
    with suppress(KeyError, ValueError, OverflowError):
        expires = parsedate_to_datetime(given["expires"])
        cookie["expires"] = expires.replace(tzinfo=expires.tzinfo or UTC).isoformat()
    return cookie | {"httpOnly": "httponly" in given, "secure": "secure" in given}


def _response(request: Request, response: Response) -> dict[str, Json]:
    status, headers, body = response
    location = header(headers, "location")
    content = as_text(body) if body is not None else {"comment": "the body was not recorded"}
    return {
        "status": status,
        "statusText": responses.get(status, ""),
        "httpVersion": "",
        "cookies": [
            _set_cookie(line) for value in _values(headers, "set-cookie") for line in value.splitlines()
        ],
        "headers": _pairs(headers),
        "content": {
            "size": len(body or b""),
            "mimeType": header(headers, "content-type") or request.mime,
            **content,
        },
        "redirectURL": location
        if "[" in location + request.url
        else location and urljoin(request.url, location),
        "headersSize": -1,
        "bodySize": -1,
        **({"_error": request.error} if request.error else {}),
    }
