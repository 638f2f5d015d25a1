"""Talking through the model tap, and reading back what it recorded."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

from cdprecorder import Trial

SECRET = "plum-Harbour-7431"
HELLO = {"model": "scripted", "messages": [{"role": "user", "content": "Hello"}]}


def send(url, body=HELLO, method="POST", **headers):
    """The response, unread. Nothing is decoded, normalised or followed."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=20)
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    connection.request(method, url.partition(parts.netloc)[2], data, headers)
    response = connection.getresponse()
    response.hang_up = lambda: (response.close(), connection.close())
    return response


def said(cassette):
    return [(message.role, message.text) for message in Trial.open(cassette).conversation]


def gaps(cassette):
    return [gap.reason for gap in Trial.open(cassette).gaps("conversation")]
