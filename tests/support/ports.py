"""An address of the tests' own that refuses every connection."""

import socket

# Bound, so that nobody else can have it, but never listening.
_held = socket.socket()
_held.bind(("127.0.0.1", 0))

DEAD_ADDRESS = f"127.0.0.1:{_held.getsockname()[1]}"
DEAD_URL = f"http://{DEAD_ADDRESS}"
