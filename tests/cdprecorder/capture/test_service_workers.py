"""A write that goes through a service worker counts as the site saw it."""

from cdprecorder import Trial
from cdprecorder.capture.target import Target
from tests.support.fed_capture import SITE, FedCapture, announced, click, replies, stack
from tests.support.grading import report_on

REQUIRED = {"effects": {"require": [{"method": "POST", "target": "/save"}]}}


def saved_through(answer, recorded_page, site, cassette):
    site["/worker.js"] = (
        f"onactivate = () => clients.claim(); onfetch = (event) => event.respondWith({answer})"
    )
    url = site.page(
        """<button id=go>Go</button><script>navigator.serviceWorker.register('/worker.js');
        go.onclick = () => setTimeout(() => fetch('/save', {method: 'POST'}).then(() => go.remove()), 50)</script>"""
    )
    with recorded_page(url) as page:
        page.wait_for_function("navigator.serviceWorker.controller !== null")
        page.click("#go")
        page.wait_for_selector("#go", state="detached")
    return Trial.open(cassette)


def test_what_it_answers_itself_meets_no_require(recorded_page, site, cassette):
    trial = saved_through("new Response('{}')", recorded_page, site, cassette)
    assert "/save" not in [hit.path for hit in site.hits]
    assert report_on(trial, REQUIRED).verdict == "fail"


def test_what_it_passes_on_meets_one(recorded_page, site, cassette):
    trial = saved_through("fetch(event.request)", recorded_page, site, cassette)
    assert not any(request.withheld for request in trial.requests)
    assert report_on(trial, REQUIRED).verdict == "pass"


def test_what_it_passes_on_has_the_cause_of_the_original():
    def passed_on(fed):
        worker = Target("worker", "service_worker", "", f"{SITE}/worker.js", lambda *_: None)
        request = {"method": "POST", "url": f"{SITE}/save"}
        fed.capture.handle(worker, "Network.requestWillBeSent", {"requestId": "copy", "request": request})

    fed = FedCapture().play(
        (1, click(), replies), (4, announced("/save", 4, stack(timer_set=1.01)), passed_on)
    )
    assert [each.cause.steps for each in fed.end().effects] == [("action:1",), ("action:1",)]
