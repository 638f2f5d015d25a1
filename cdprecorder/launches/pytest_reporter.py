"""A pytest plugin that tells the recorder which test is running. It runs in the suite's own environment."""

import json
import os
import urllib.request

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_WORKER = str(os.getpid())
_failed: set[str] = set()


def pytest_load_initial_conftests() -> None:
    """So that each browser can be told from those of the other workers."""
    os.environ["CDPRECORDER_WORKER"] = _WORKER
    hub = os.environ["SELENIUM_REMOTE_URL"].partition("/clients/")[0]
    os.environ["SELENIUM_REMOTE_URL"] = f"{hub}/clients/{_WORKER}"


def _tell(**news: object) -> None:
    _DIRECT.open(
        os.environ["CDPRECORDER_TESTS_URL"], json.dumps({"worker": _WORKER, **news}).encode()
    ).close()


def pytest_runtest_logstart(nodeid: str) -> None:
    _failed.discard(nodeid)
    _tell(name=nodeid)


def pytest_runtest_logreport(report: object) -> None:
    if getattr(report, "failed", False):
        _failed.add(getattr(report, "nodeid", ""))


def pytest_runtest_logfinish(nodeid: str) -> None:
    _tell(name=nodeid, failed=nodeid in _failed)
