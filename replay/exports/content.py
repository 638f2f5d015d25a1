"""Bytes inside JSON."""

import base64


def as_text(data: bytes) -> dict[str, str]:
    """`text`, with `encoding` if it had to be base64."""
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"text": base64.b64encode(data).decode(), "encoding": "base64"}
