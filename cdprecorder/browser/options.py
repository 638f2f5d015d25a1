"""The options that every command with a browser shares."""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from replay.errors import InputError

ARGUMENTS_SETTING = "CDPRECORDER_BROWSER_ARGS"
ANY_EXTENSION = "chrome-extension://*"
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/*\s,]+")

_DEFAULT_ARGUMENTS = (
    "--enable-features=WebMCP",
    "--remote-debugging-port=0",
    "--no-first-run",
    "--no-default-browser-check",
    "--window-size=1280,900",
    "--password-store=basic",
    "--use-mock-keychain",
    # No traffic or work of the browser's own.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-search-engine-choice-screen",
    "--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # two hidden pages for every new context
    # What automation clients expect of a browser that they launch themselves.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-features=BackForwardCache",  # a restored page fires no `load`, which Playwright waits for
)
_ENABLE, _DISABLE = "--enable-features=", "--disable-features="


def _features(flag: str, arguments: Sequence[str]) -> list[str]:
    lists = (argument.removeprefix(flag) for argument in arguments if argument.startswith(flag))
    return [feature for features in lists for feature in features.split(",")]


def _words(line: str) -> list[str]:
    """On Windows a backslash is part of a path."""
    return shlex.split(line.replace("\\", "\\\\") if sys.platform == "win32" else line)


@dataclass(frozen=True, kw_only=True)
class BrowserOptions:
    path: str | None = None
    args: Sequence[str] = ()
    headed: bool = False
    attach: str | None = None  # the DevTools URL of a running browser, to use in place of a new one
    storage_state: Path | None = None  # Playwright's file of cookies and local storage
    ignore_https_errors: bool = False
    secure_origins: Sequence[str] = ()  # plain-HTTP origins on which WebMCP should exist
    time_zone: str | None = None  # of a browser that is launched, such as `Europe/Warsaw`
    allowed_origins: Sequence[str] = ()  # from which an agent may connect to the endpoint
    own_browsers: bool = False  # what an agent launches is neither recorded nor watched
    environment: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)  # added to ours

    def __post_init__(self) -> None:
        origins = [origin.strip().rstrip("/").lower() for origin in self.allowed_origins]
        object.__setattr__(self, "allowed_origins", tuple(origins))
        for origin in origins:
            if origin != ANY_EXTENSION and not _ORIGIN.fullmatch(origin):
                raise InputError(
                    f"--allow-origin takes one origin, such as chrome-extension://ID, or {ANY_EXTENSION};"
                    f" not {origin!r}, since the pages under test must stay shut out"
                )
        if self.attach and (
            self.path or self.args or self.headed or self.ignore_https_errors or self.secure_origins
        ):
            raise InputError("--attach uses a browser that is already running, so it takes no launch options")

    def given_arguments(self) -> list[str]:
        return [*_words(os.environ.get(ARGUMENTS_SETTING, "")), *self.args]

    def arguments(self, profile: Path) -> list[str]:
        arguments = [*_DEFAULT_ARGUMENTS, f"--user-data-dir={profile}"]
        if not self.headed:
            arguments.append("--headless")
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            arguments.append("--no-sandbox")  # Chrome refuses to start as root with its sandbox
        if self.ignore_https_errors:
            arguments.append("--ignore-certificate-errors")
        if self.secure_origins:
            arguments.append(f"--unsafely-treat-insecure-origin-as-secure={','.join(self.secure_origins)}")
        given = self.given_arguments()
        # In Chrome, disabling beats enabling, so a default of ours must give way to what the user enables.
        wanted = {re.split("[:<]", feature)[0] for feature in _features(_ENABLE, given)}
        disabled = [feature for feature in _features(_DISABLE, arguments) if feature not in wanted]
        arguments += given
        # Chrome lets a later list of features replace an earlier one.
        return [
            *(argument for argument in arguments if not argument.startswith((_ENABLE, _DISABLE))),
            _ENABLE + ",".join(_features(_ENABLE, arguments)),
            _DISABLE + ",".join([*disabled, *_features(_DISABLE, given)]),
            "about:blank",
        ]
