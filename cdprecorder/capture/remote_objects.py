"""Chrome's remote objects as text."""

import json

from cdprecorder.plumbing.cdp import Params


def describe(remote: Params) -> str:
    if "value" in remote:
        return remote["value"] if isinstance(remote["value"], str) else json.dumps(remote["value"])
    preview = remote.get("preview")
    if not preview or remote.get("subtype") not in (None, "array"):
        return str(remote.get("description", remote.get("type", "")))
    # Written as JSON, so that the redactor sees which key each value is under.
    values = {entry["name"]: _previewed(entry) for entry in preview["properties"]}
    return json.dumps(list(values.values()) if remote.get("subtype") else values, ensure_ascii=False)


def _previewed(entry: Params) -> str:
    # Chrome cuts the middle out of a long string, and what is left of a secret could not be recognised.
    value = str(entry.get("value", entry["type"]))
    return "…" if len(value) >= 100 and "…" in value else value


def describe_exception(details: Params) -> str:
    return describe(details["exception"]) if "exception" in details else str(details.get("text", ""))
