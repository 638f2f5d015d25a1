from cdprecorder import Trial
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
    *reached, missed = Trial.open(cassette).actions[1:]
    assert [(action.kind, action.target, action.text) for action in reached] == [
        ("type", "#city", "Kraków"),
        ("press", "#city", "Enter"),
        ("select", "#seat", "Window"),
        ("type", "#day", "2027-04-12"),
        ("click", "button.go.big", "Book now"),
        ("click", "#more", "More"),
    ]
    assert (missed.kind, missed.target[0]) == ("click", "(")
