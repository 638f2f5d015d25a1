"""pytest fixtures. pytest loads this in every project that has us installed, so it imports nothing of ours."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from cdprecorder.api.record import Recorder

_FAILED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cdprecorder")
    group.addoption(
        "--cassette-dir", default="failed-cassettes", help="Where the cassettes of failed tests are kept."
    )
    group.addoption("--keep-cassettes", action="store_true", help="Keep those of tests that pass, too.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "cdp_recorder(**options): arguments of cdprecorder.record() for this test"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and "cdp_recorder" in getattr(item, "fixturenames", ()):
        item.stash[_FAILED] = True
        report.sections.append(("cassette", f"cdprecorder view {_cassette_of(item)}"))
    return report


def _cassette_of(item: pytest.Item) -> Path:
    from replay.files.names import safe_name

    folder = item.config.invocation_params.dir / item.config.getoption("--cassette-dir")
    return Path(folder, f"{safe_name(item.nodeid)}.cassette")


@pytest.fixture
def cdp_recorder(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator["Recorder"]:
    """A recorded browser, at `cdp_url` and in CDP_URL. Its cassette is kept if the test fails."""
    from cdprecorder.api.record import record

    marker = request.node.get_closest_marker("cdp_recorder")
    path = _cassette_of(request.node)
    path.unlink(missing_ok=True)  # of an earlier failure
    options: dict[str, Any] = {
        "tags": {"test": request.node.nodeid},
        **(marker.kwargs if marker else {}),
    }
    with record(path, **options) as recorder:
        for name, value in recorder.environment.items():
            monkeypatch.setenv(name, value)
        yield recorder
    if not (request.node.stash.get(_FAILED, False) or request.config.getoption("--keep-cassettes")):
        path.unlink()
