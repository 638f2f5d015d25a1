from cdprecorder import Trial
from tests.support.grading import report_on
from tests.support.site import tool


def test_clicks_and_keys_name_the_element_that_they_reached(recorded_page, site, cassette):
    page = """
        <input id=city><select id=seat><option>Aisle<option>Window</select><input id=day type=date>
        <button class="go big"><b>Book</b> now</button><a id=more>More</a><button id=off disabled>No</button>"""
    with recorded_page(site.page(page + tool("clicks", "more.click()"))) as page:
        page.locator("#city").press_sequentially("Kraków")
        page.keyboard.press("Enter")
        page.select_option("#seat", "Window")
        page.fill("#day", "2027-04-12")
        page.click("b")
        page.webmcp.call_tool("clicks", {})
        page.evaluate("more.click()")
        page.click("#off", force=True)
    actions = Trial.open(cassette).actions[1:]
    assert [(action.kind, action.target, action.text) for action in actions] == [
        ("type", "#city", "Kraków"),
        ("press", "#city", "Enter"),
        ("select", "#seat", "Window"),
        ("type", "#day", "2027-04-12"),
        ("click", "button.go.big", "Book now"),
        ("click", "#more", "More"),
        ("click", "#off", "No"),
    ]


def test_actions_survive_a_rewritten_document(recorded_page, site, cassette):
    with recorded_page(site.page("")) as page:
        page.set_content("<form onsubmit='return false'><input id=q><button id=go>Go</button></form>")
        page.fill("#q", "tea")
        page.click("#go")
    trial = Trial.open(cassette)
    assert [(action.kind, action.target, action.text) for action in trial.actions[1:]] == [
        ("script", "", ""),
        ("type", "#q", "tea"),
        ("click", "#go", "Go"),
    ]
    assert "form.submit-event" in [effect.operation for effect in trial.effects]


def test_the_clients_housekeeping_does_not_change_which_tab_is_the_page(recorded_page, site, cassette):
    url = site.page("<p>mine</p>")
    with recorded_page(site.other_site) as page:
        page.context.new_page()
        page.goto(url)
        page.context.expose_function("helper", print)
        page.context.storage_state()
    page = Trial.open(cassette).page()
    assert (page.url, page.select("p")[0].text) == (url, "mine")


def test_what_hovering_causes_is_the_agents(recorded_page, site, cassette):
    page = "<p id=menu onmouseenter=\"fetch('/seen', {method: 'POST'})\">Menu</p><button id=go>Go</button>"
    with recorded_page(site.page(page + tool("look", ""))) as page:
        with page.expect_response("**/seen"):
            page.hover("#menu")
        page.webmcp.call_tool("look", {})
        page.click("#go")
        page.mouse.wheel(0, 50)
    trial = Trial.open(cassette)
    assert [action.kind for action in trial.inputs] == ["hover", "click", "scroll"]
    assert trial.inputs[0].at < trial.calls[0].started < trial.inputs[1].at
    assert report_on(trial, {"no_effect": {"method": "POST"}}).verdict == "fail"


def test_a_double_or_a_long_click_is_one_step(recorded_page, site, cassette):
    with recorded_page(site.page("<button id=one>One</button><button id=two>Two</button>")) as page:
        page.dblclick("#one")
        page.click("#two", delay=600)
    assert [(each.target, each.count) for each in Trial.open(cassette).actions[1:]] == [
        ("#one", 2),
        ("#two", 1),
    ]


def test_a_failed_command_is_an_action_unless_it_only_tidies_up(recorded_client, site, cassette):
    with recorded_client(site.page("")) as client:
        for method in ("Runtime.releaseObject", "DOM.focus"):
            assert "error" in client.reply(client.post(method, objectId="gone"))
    assert [action.target for action in Trial.open(cassette).actions if action.error] == ["DOM.focus"]
