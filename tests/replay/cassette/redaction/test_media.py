"""Images, audio and files in the conversation."""

import base64
import json
import random
from urllib.parse import quote

import pytest

from replay.cassette.records import Blob, Message
from replay.cassette.redaction.media import CONVERSATION_MIME
from replay.cassette.redaction.redactor import Redactor

NOISE = random.Random(1).randbytes(900)
RAW, PNG, JPEG = (
    base64.b64encode(start + NOISE).decode()
    for start in (b"", b"\x89PNG\r\n\x1a\n\0", b"\xff\xd8\xff\xe0\0\0")
)


def redacted(value, **options):
    blob = Blob(number=1, data=json.dumps(value).encode(), mime=CONVERSATION_MIME)
    return json.loads(Redactor(**options).redact([blob])[0].data)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{RAW}"}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": RAW}},
        {"type": "input_audio", "input_audio": {"format": "mp3", "data": RAW}},
        {"type": "input_file", "file_data": RAW},
        {"type": "image_generation_call", "result": RAW},
        {"content": json.dumps({"screenshot": JPEG}).replace("/", "\\/")},
        {"content": json.dumps({"screenshot": PNG}).replace("+", "\\u002B")},
        {"content": base64.encodebytes(base64.b64decode(PNG)).decode()},
        {"content": quote(f"see {PNG} and {JPEG}", safe=" ")},
    ],
)
def test_media_goes_unless_it_is_asked_for(part):
    kept = json.dumps(redacted(part))
    assert "[redacted]" in kept and len(kept) < 130
    assert redacted(part, keep_screenshots=True) == part


def test_the_text_around_a_screenshot_stays():
    call = {"id": "1", "name": "upload", "input": {"file": JPEG}}
    [message] = Redactor().redact(
        [Message(number=1, role="tool", text=f"Got {PNG}\nDone", tool_calls=[call])]
    )
    assert (message.text, message.tool_calls[0]["input"]) == ("Got [redacted]\nDone", {"file": "[redacted]"})


def test_ordinary_data_stays():
    parts = [
        {"data": "abc123"},
        {"format": "table", "data": "Warsaw"},
        {"type": "text", "media_type": "text/plain", "data": "Notes"},
        {"signature": RAW},
        {"url": "http://localhost/p/a9j/2024-summer-collection-linen-shirts"},
    ]
    assert redacted(parts) == parts
