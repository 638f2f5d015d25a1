import os
import shlex
import signal
import ssl
import subprocess
from contextlib import contextmanager
from functools import partial

import pytest
from hypothesis import settings

import cdprecorder
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.clients import raw_client
from tests.support.model_server import ModelServer
from tests.support.ports import DEAD_URL
from tests.support.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ["CDPRECORDER_BROWSER_ARGS"] = shlex.quote(LOOPBACK_ONLY)
# No test may reach a vendor, whatever the developer's own settings are.
os.environ["OPENAI_BASE_URL"] = f"{DEAD_URL}/v1"
os.environ["ANTHROPIC_BASE_URL"] = DEAD_URL
# A shell's background job ignores Ctrl-C, and so would the programs that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def https_site(tmp_path_factory):
    """With a self-signed certificate."""
    folder = tmp_path_factory.mktemp("tls")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run(
        ["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Site(tls) as site:
        yield site


@pytest.fixture
def model(monkeypatch):
    """A scripted model, at which the vendors' base URLs point."""
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_api_base")):
            monkeypatch.delenv(name)
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def cassette(tmp_path):
    return tmp_path / "run.cassette"


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def shared_browser():
    with RunningBrowser() as browser:
        yield browser


@pytest.fixture(autouse=True)
def no_tab_is_left(request):
    """What one test leaves open in the shared browser would be listed, and attached to, in the next."""
    if "shared_browser" in request.fixturenames:
        browser = request.getfixturevalue("shared_browser")
        request.addfinalizer(partial(browser.close_tabs, but=browser.tabs()))


@pytest.fixture
def recording(shared_browser, cassette):
    """`with recording() as recorder:` records the warm browser into the `cassette` fixture."""
    return partial(
        cdprecorder.record, cassette, browser=cdprecorder.BrowserOptions(attach=shared_browser.url)
    )


@pytest.fixture
def recorded_page(playwright, recording):
    """`with recorded_page(url) as page:` records a Playwright agent into the `cassette` fixture.

    It works in a new context of a warm browser, which is much quicker than a launch for each test.
    """

    @contextmanager
    def record(url=None, **options):
        with recording(**options) as recorder:
            browser = playwright.chromium.connect_over_cdp(recorder.cdp_url)
            try:
                page = browser.new_context().new_page()
                page.set_default_timeout(15_000)
                page.recorder = recorder
                if url:
                    page.goto(url)
                yield page
            finally:
                browser.close()

    return record


@pytest.fixture
def recorded_client(recording):
    """Like `recorded_page`, with a raw CDP client."""

    @contextmanager
    def record(url=None, **options):
        with (
            recording(**options) as recorder,
            raw_client(recorder.cdp_ws_url) as client,
        ):
            client.recorder = recorder
            client.open(url, **client.send("Target.createBrowserContext", disposeOnDetach=True))
            yield client

    return record


def pytest_make_parametrize_id(val, argname):
    """Bytes may hold a time, as gzip's do, and workers that name a test differently run none."""
    return argname if isinstance(val, bytes) else None
