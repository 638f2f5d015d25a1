"""A call's whole result, as text for a model."""

import json

from cdprecorder.recording.driver import CallResult
from replay.cassette.records import Json
from replay.text.json_text import parsed

_OF_THE_PROTOCOL = {"type", "annotations", "_meta"}


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def result_text(result: CallResult) -> str:
    """Checks read only the first block of MCP's `content`. A model needs them all, and what is beside them."""
    output = parsed(result.output)
    if result.status != "completed" or not isinstance(output, dict):
        return as_text(result.told)
    blocks = output.get("content")
    if not (blocks and isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks)):
        return as_text(output)
    texts = [_block_text(block) for block in blocks]
    rest = {key: value for key, value in output.items() if key not in ("content", "isError", "_meta")}
    if rest.get("structuredContent") in _ways_to_repeat(texts):
        rest.pop("structuredContent", None)
    text = "\n".join([*texts, as_text(rest)] if rest else texts)
    return as_text({"error": text} if output.get("isError") else text or output)


def _ways_to_repeat(texts: list[str]) -> list[Json]:
    """A server should give its structured result as text too, and wraps one that is no object."""
    values = [parsed(text) for text in texts]
    return [None, *values, *({"result": each} for each in (texts, values, *texts, *values))]


def _block_text(block: dict[str, Json]) -> str:
    if block.keys() - _OF_THE_PROTOCOL == {"text"}:
        return as_text(block["text"])
    # Base64 says nothing to a model, and would use up the room for the rest.
    if block.get("type") in ("image", "audio") and "data" in block:
        block = block | {"data": "[not shown]"}
    elif isinstance(resource := block.get("resource"), dict) and "blob" in resource:
        block = block | {"resource": resource | {"blob": "[not shown]"}}
    return as_text(block)
