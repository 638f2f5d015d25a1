import json
from pathlib import Path

import pytest

import cdprecorder
from cdprecorder import BrowserOptions, InputError, RecordingError, Trial
from cdprecorder.browser.finder import find_browser
from tests.support.browsers import RunningBrowser
from tests.support.clients import raw_client
from tests.support.site import tool


def test_the_setting_wins_over_the_path(tmp_path, monkeypatch):
    (chosen := tmp_path / "my browser").touch(0o755)
    monkeypatch.setenv("CDPRECORDER_BROWSER", str(chosen))
    assert find_browser() == str(chosen)
    monkeypatch.setenv("CDPRECORDER_BROWSER", str(tmp_path / "missing"))
    with pytest.raises(InputError, match="missing does not exist"):
        find_browser()


def test_lists_of_features_are_merged():
    arguments = BrowserOptions(args=["--enable-features=A,B"], headed=True).arguments(Path("profile"))
    assert [each for each in arguments if each.startswith("--enable-features")] == [
        "--enable-features=WebMCP,A,B"
    ]
    assert "--headless" not in arguments


@pytest.mark.parametrize("feature", ["BackForwardCache", "BackForwardCache:cache_size/2"])
def test_a_feature_that_is_off_by_default_can_be_turned_on(feature):
    arguments = BrowserOptions(args=[f"--enable-features={feature}"]).arguments(Path("profile"))
    [disabled] = [each for each in arguments if each.startswith("--disable-features")]
    assert "BackForwardCache" not in disabled
    assert "Translate" in disabled


def test_playwright_goes_back_and_forward(site, recorded_page, cassette):
    first, second = site.page("<a href=/next>Next</a>"), site.page("There", "/next")
    with recorded_page(first) as page:
        page.click("a")
        page.wait_for_url(second)
        page.go_back()
        assert (page.url, page.inner_text("body")) == (first, "Next")
        page.go_forward()
        assert (page.url, page.inner_text("body")) == (second, "There")
    assert Trial.open(cassette).page().text() == "There"


def test_a_browser_that_does_not_start_is_quoted_and_leaves_no_cassette(tmp_path, cassette):
    (broken := tmp_path / "broken").write_text("#!/bin/sh\necho 'no display' >&2\n")
    broken.chmod(0o755)
    recorder = cdprecorder.record(cassette, browser=BrowserOptions(path=str(broken)))
    with pytest.raises(RecordingError, match="did not start: no display"), recorder:
        pass
    assert not cassette.exists()


def test_webmcp_off_is_said_and_is_a_gap(site, cassette, caplog):
    with (
        RunningBrowser("--disable-features=WebMCP") as browser,
        cdprecorder.record(cassette, url=site.page(""), browser=BrowserOptions(attach=browser.url)),
    ):
        pass
    [gap] = Trial.open(cassette).gaps("calls")
    assert (gap.at, gap.until) == (0, None)
    assert "WebMCP is off" in gap.reason
    assert "--enable-features=WebMCP" in caplog.text


@pytest.mark.parametrize("secure", [False, True])
def test_a_plain_http_origin_has_tools_only_when_it_is_named_secure(site, cassette, caplog, secure):
    origin = f"http://web:{site.port}"
    site.page(tool("found", ""))
    options = BrowserOptions(
        args=["--host-resolver-rules=MAP web 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        secure_origins=[origin] * secure,
    )
    with cdprecorder.record(cassette, url=origin, browser=options):
        pass
    assert len(Trial.open(cassette).tools) == secure
    assert ("--secure-origin" in caplog.text) != secure


def test_self_signed_https_is_refused_unless_accepted(https_site, cassette):
    url = https_site.page("")
    with pytest.raises(InputError, match="ERR_CERT_AUTHORITY_INVALID"), cdprecorder.record(cassette, url=url):
        pass
    with cdprecorder.record(cassette, url=url, browser=BrowserOptions(ignore_https_errors=True)):
        pass
    assert Trial.open(cassette).requests[0].status == 200


def test_storage_state_starts_logged_in(site, tmp_path, cassette):
    cookie = {"name": "sid", "value": "made-up-7f3a9c1e", "domain": "127.0.0.1", "path": "/", "expires": -1}
    origin = {"origin": site.url, "localStorage": [{"name": "user", "value": "Zoë"}]}
    (state := tmp_path / "state.json").write_text(
        json.dumps({"cookies": [cookie], "origins": [origin]}), "utf-8-sig"
    )
    with (
        cdprecorder.record(cassette, browser=BrowserOptions(storage_state=state)) as recorder,
        raw_client(recorder.cdp_ws_url) as client,
    ):
        client.open(site.page(""))
        assert client.evaluate("localStorage.user") == "Zoë"
    assert [(hit.path, hit.headers["Cookie"]) for hit in site.hits] == [("/", "sid=made-up-7f3a9c1e")]
    assert [effect.operation for effect in Trial.open(cassette).effects] == ["page.navigate"]
