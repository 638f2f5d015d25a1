"""A test double for Chrome, for behaviour that the real one cannot be made to show on demand."""

import json
import threading

from websockets.sync.server import serve


class MockBrowser:
    """It offers `tabs` to each auto-attaching connection. `on_command(send, command)` may answer first."""

    def __init__(self, tabs, on_command):
        self._tabs, self._on_command = tabs, on_command
        self._server = serve(self._handle, "127.0.0.1", 0, max_size=None, compression=None, max_queue=1)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/devtools/browser/mock"
        self.sockets = []

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def to_recorder(self, method, tab, **params):
        self.sockets[0].send(json.dumps({"method": method, "params": params, "sessionId": f"on-{tab}"}))

    def _handle(self, socket):
        self.sockets.append(socket)
        for text in socket:
            command = json.loads(text)
            if self._on_command(socket, command):
                continue
            if command["method"] == "Target.setAutoAttach" and "sessionId" not in command:
                for tab in self._tabs:
                    info = {"targetId": tab, "type": "page", "url": "http://localhost/"}
                    params = {"sessionId": f"on-{tab}", "targetInfo": info, "waitingForDebugger": False}
                    socket.send(json.dumps({"method": "Target.attachedToTarget", "params": params}))
            frame = {"id": command.get("sessionId", "").removeprefix("on-"), "url": "http://localhost/"}
            result = {"frameTree": {"frame": frame}} if command["method"].endswith("Tree") else {}
            socket.send(json.dumps({"id": command["id"], "result": result}))
