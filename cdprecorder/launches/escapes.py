"""Noticing a browser that a script has launched without us."""

import asyncio
import re
import threading
from contextlib import suppress
from pathlib import PurePath

import psutil

_LOOK_SECONDS = 0.05
_IDLE_SECONDS = 0.3  # while no process is new. No browser starts, works and ends within that.
_LOOKS = 10  # at each new process, since it may yet become another program
# A browser is known by the processes that it starts for pages, whatever its own name is.
_PAGE_PROCESS = re.compile(
    r" --type=(?:zygote|renderer|gpu-process)\b| -contentproc\b|^\S*(?:WebKit|WPE)(?:Web|Network)Process\b"
)
_DRIVEN = re.compile(r" --?(?:remote-debugging-p|headless|marionette|juggler-pipe|inspector-pipe|automation)")
# On macOS the system starts WebKit's processes.
_WEBKIT = re.compile(r"^\S*safaridriver\b|^\S*Playwright\.app/\S* .*--inspector-pipe")


class Escapes:
    """Make it before the script starts. `mark` is a variable that only the script's processes have."""

    def __init__(self, mark: tuple[str, str], *, kills: bool) -> None:
        self._mark, self._kills = mark, kills
        self._looks = dict.fromkeys(psutil.pids(), _LOOKS)
        self._family: set[int] = set()
        self._stopped = threading.Event()

    async def watch(self, script: int) -> str | None:
        """Says what to do about the first such browser. None once stopped."""
        self._family.add(script)
        found: asyncio.Future[str | None] = asyncio.Future()
        loop = asyncio.get_running_loop()
        # Not in the loop's pool, which many trials at once would fill.
        threading.Thread(
            target=lambda: loop.call_soon_threadsafe(found.set_result, self._watch()), daemon=True
        ).start()
        return await asyncio.shield(found)

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> str | None:
        while not (browser := self._look()):
            if self._stopped.is_set():
                return None
            is_idle = min(self._looks.values()) >= _LOOKS
            self._stopped.wait(_IDLE_SECONDS if is_idle else _LOOK_SECONDS)
        process, line = browser
        if self._kills:
            with suppress(psutil.Error):
                process.kill()
        return _advice(line)

    def _look(self) -> tuple[psutil.Process, str] | None:
        self._looks = {pid: self._looks.get(pid, 0) for pid in psutil.pids()}
        self._family &= self._looks.keys()
        for pid in [pid for pid, looks in self._looks.items() if looks < _LOOKS]:
            self._looks[pid] += 1
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                browser = _browser_of(process) if self._is_family(process) else None
                if browser and self._is_family(browser[0]):  # an orphan's new parent is not ours to end
                    return browser
        return None

    def _is_family(self, process: psutil.Process) -> bool:
        name, value = self._mark
        if (
            process.pid in self._family
            or process.ppid() in self._family
            or process.environ().get(name) == value
        ):
            self._family.add(process.pid)
        return process.pid in self._family


def _browser_of(process: psutil.Process) -> tuple[psutil.Process, str] | None:
    line = " ".join(process.cmdline())
    if _WEBKIT.search(line):
        return process, line
    if _PAGE_PROCESS.search(line) and (parent := process.parent()):
        line = " ".join(parent.cmdline())
        if _DRIVEN.search(line) and not _PAGE_PROCESS.search(line):
            return parent, line
    return None


def _advice(line: str) -> str:
    program = PurePath(line.partition(" -")[0]).name
    if re.search(r"firefox|marionette|juggler", line):
        advice = "Firefox cannot be recorded, so launch Chrome or Chromium"
    elif re.search(r"safaridriver|--inspector-pipe| --automation", line):
        advice = "WebKit cannot be recorded, so launch Chrome or Chromium"
    elif "--test-type=webdriver" in line:
        advice = "use Chrome, with chromedriver on PATH and no path of the driver in the script"
    else:
        advice = (
            "Puppeteer's executablePath and channel, and Playwright's persistent context, choose a browser"
            " themselves: give the value of CHROME_PATH as the executable's path, or connect to CDP_URL"
        )
    return f"the agent launched {program} out of the recorder's reach; {advice}"
