"""Runs in the place of a browser or of chromedriver, and lives as long as the one that the recorder starts for it.

It imports nothing of ours, since it runs in the script's environment.
Usage: python stand_in.py URL [ARGUMENT...]
"""

import asyncio
import os
import sys
import threading
from pathlib import Path

import aiohttp

_COMMANDS, _REPLIES = 3, 4  # the descriptors of --remote-debugging-pipe


async def _stand_in(url: str, arguments: list[str]) -> None:
    async with aiohttp.ClientSession() as http, http.ws_connect(url) as recorder:
        await recorder.send_json(
            {"arguments": arguments, "folder": str(Path.cwd()), "environment": {**os.environ}}
        )
        reply = await recorder.receive_json()
        if "error" in reply:
            sys.exit(f"cdprecorder: {reply['error']}")
        if "run" in reply:
            os.execv(reply["run"], [reply["run"], *arguments])
        ended = asyncio.ensure_future(recorder.receive())
        if "socket" in reply and any(each.startswith("--remote-debugging-pipe") for each in arguments):
            await _relay_pipes(await http.ws_connect(reply["socket"], max_msg_size=0))
            await recorder.send_str("closed")  # as Chrome, which exits when its pipe closes
        elif "socket" in reply:
            print(f"\nDevTools listening on {reply['socket']}", file=sys.stderr, flush=True)
        await ended


async def _relay_pipes(socket: "aiohttp.ClientWebSocketResponse[bool]") -> None:
    loop = asyncio.get_running_loop()

    def send_commands() -> None:
        pending = bytearray()
        while chunk := os.read(_COMMANDS, 1 << 20):
            pending += chunk
            if b"\0" in chunk:
                *messages, pending = pending.split(b"\0")
                for message in messages:
                    asyncio.run_coroutine_threadsafe(socket.send_str(message.decode()), loop).result()
        asyncio.run_coroutine_threadsafe(socket.close(), loop)

    threading.Thread(target=send_commands, daemon=True).start()
    with os.fdopen(_REPLIES, "wb") as replies:
        async for message in socket:
            replies.write(message.data.encode() + b"\0")
            replies.flush()


if __name__ == "__main__":
    try:
        asyncio.run(_stand_in(sys.argv[1], sys.argv[2:]))
    except (aiohttp.ClientError, OSError, TypeError):
        sys.exit("cdprecorder: the recording has ended")
    except KeyboardInterrupt:
        sys.exit(130)
