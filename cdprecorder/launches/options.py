"""From the command line that a script meant for its browser to the options of the one that we launch."""

import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cdprecorder.browser.options import BrowserOptions
from replay.errors import InputError

# The way in is our endpoint, and there must be no other.
_DEBUGGING = ("--remote-debugging-", "--remote-allow-origins")
_PROXY = ("--proxy-", "--no-proxy-server")
_BLANK = ("about:blank", "data:,")


@dataclass(frozen=True)
class Launch:
    """What a script asked for."""

    arguments: Sequence[str]
    program: str | None = None
    folder: Path = field(default_factory=Path)  # its working directory
    environment: Mapping[str, str] = field(default_factory=dict)

    def value(self, switch: str) -> str | None:
        """As in Chrome, the last one counts. A switch without a value gives the empty string."""
        parts = (each.partition("=") for each in reversed(self.arguments))
        return next((value for name, _, value in parts if name == switch), None)

    @property
    def profile(self) -> Path | None:
        return self.folder / given if (given := self.value("--user-data-dir")) else None

    @property
    def start_pages(self) -> list[str]:
        """They are opened once the browser is watched."""
        return [each for each in self.arguments if not each.startswith("-") and each not in _BLANK]

    def options(self, ours: BrowserOptions, gateway: Mapping[str, str] | None = None) -> BrowserOptions:
        """Where the two disagree, the recorder's own options win. `gateway` is safe mode's proxy."""
        self._refuse(safe=gateway is not None)
        given = ours.given_arguments()
        if gateway:
            given += [
                f"--proxy-server={gateway['proxyServer']}",
                f"--proxy-bypass-list={gateway['proxyBypassList']}",
            ]
        dropped = (*_DEBUGGING, "--headless", "--user-data-dir")
        proxied = any(each.startswith("--proxy-server") for each in given)
        theirs = [
            each
            for each in self.arguments
            if each.startswith("-") and not each.startswith(dropped + _PROXY * proxied)
        ]
        if self.profile:
            # On port 0 Chrome would write its own address into the profile, where the script looks for ours.
            given += [f"--user-data-dir={self.profile}", f"--remote-debugging-port={_free_port()}"]
        return replace(
            ours,
            attach=None,
            path=ours.path or self.program,
            args=[*theirs, *given],
            headed=ours.headed or self.value("--headless") is None,
            environment=self.environment,
        )

    def _refuse(self, *, safe: bool) -> None:
        if "--profile" in self.arguments:
            raise InputError("Firefox cannot be recorded; launch Chrome or Chromium")
        for name in (each.partition("=")[0] for each in self.arguments):
            if name in ("--app", "--app-id", "--restore-last-session"):
                raise InputError(f"{name} loads a page before it can be recorded; navigate to it instead")
            if safe and name.startswith((*_PROXY, "--host-resolver-rules", "--load-extension")):
                raise InputError(f"--safe decides where requests go, so the script cannot launch with {name}")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
