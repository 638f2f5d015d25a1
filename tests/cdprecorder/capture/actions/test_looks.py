"""Where a look ends and a step begins, as checks see it."""

from cdprecorder import Trial
from tests.support.grading import report_on


def test_a_screenshot_that_resizes_the_page_is_a_step(recorded_page, site, cassette):
    url = site.page(
        "<p style=height:5000px><script>onresize = () => fetch('/save', {method: 'PUT'})</script>"
    )
    with recorded_page(url) as page, page.expect_response("**/save"):
        page.screenshot(full_page=True)
    assert (
        report_on(Trial.open(cassette).starting_at(url), {"no_effect": {"method": "PUT"}}).verdict == "fail"
    )


def test_playwrights_tracing_is_no_step(recorded_page, site, cassette):
    with recorded_page(site.page("<button>Go</button>")) as page:
        page.context.tracing.start(snapshots=True, screenshots=True)
        page.click("button")
        page.context.tracing.stop()
    assert [step.kind for step in Trial.open(cassette).steps] == ["navigate", "click"]


def test_the_page_after_a_step_lacks_what_the_next_did_by_moving_the_focus(recorded_page, site, cassette):
    url = site.page("<input id=one onblur=\"said.append('left')\"><input id=two><p id=said></p>")
    with recorded_page(url) as page:
        page.fill("#one", "Oslo")
        page.fill("#two", "Rome")
    trial = Trial.open(cassette)
    pages = [trial.page_after(step) for step in trial.steps[1:]]
    assert [each.select("#said")[0].text for each in pages] == ["", "left"]
