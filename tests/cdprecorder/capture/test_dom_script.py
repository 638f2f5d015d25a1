"""What the DOM script records of pages that are awkward to record."""

import pytest

from cdprecorder.capture.page_scripts import dom_script
from replay.cassette.records import DomChanged, EffectSeen
from replay.trial.trial import Trial
from tests.support.browsers import WITH_BACK_FORWARD_CACHE
from tests.support.clients import until
from tests.support.site import tool


@pytest.fixture
def trial_of(site, recorded_page, cassette):
    """Record a page, and call in turn a tool for each script."""

    def record(html, *scripts):
        tools = "".join(tool(f"step{number}", script) for number, script in enumerate(scripts))
        with recorded_page(site.page(html + tools)) as page:
            for number in range(len(scripts)):
                page.webmcp.call_tool(f"step{number}", {})
        trial = Trial.open(cassette)
        assert [call.error for call in trial.calls] == [None] * len(scripts)
        assert trial.page().gaps == []
        return trial

    return record


def texts_after_calls(trial):
    return [trial.page_after(call).text() for call in trial.calls]


def test_shadow_roots_are_found_however_they_were_made(trial_of):
    trial = trial_of(
        "<div><template shadowrootmode=open>Declared <slot name=n></slot></template>"
        "<b slot=n>slotted</b>unslotted</div><div id=host></div>",
        "host.attachShadow({mode: 'open'}).innerHTML = '<p>Saving</p>'",
        "host.shadowRoot.firstChild.textContent = 'Saved'",
    )
    assert texts_after_calls(trial) == ["Declared slotted\nSaving", "Declared slotted\nSaved"]
    assert trial.page().select("p") == []
    assert [p.text for p in trial.page().select("p", pierce=True)] == ["Saved"]


def test_frames_are_tied_to_their_elements(site, trial_of):
    site.page("<p>Far</p>", "/far")
    site.page("<p>Near</p><iframe srcdoc='<p>Inner</p>'></iframe>", "/near")
    trial = trial_of(
        f"One<iframe src={site.other_site}/far></iframe>Two<iframe src=/near></iframe>Three"
        "<iframe id=gone src=/far></iframe><iframe id=blank></iframe>",
        "gone.remove(); blank.contentDocument.body.innerHTML = '<p>Blank</p>'",
    )
    assert trial.page().text() == "One\nFar\nTwo\nNear\nInner\nThree\nBlank"
    assert sorted(p.text for p in trial.page().select("p", pierce=True)) == ["Blank", "Far", "Inner", "Near"]


def test_values_set_by_the_user_or_a_script_are_live(site, recorded_page, cassette):
    html = "<input id=a value=old><input id=b type=checkbox><select id=c><option>One<option>Two</select>"
    url = site.page(f"{html}<textarea id=d>old</textarea>" + tool("write", "d.value = 'scripted'"))
    with recorded_page(url) as page:
        page.webmcp.call_tool("write", {})
        page.fill("#a", "typed")
        page.check("#b")
        page.select_option("#c", "Two")
    trial = Trial.open(cassette)
    assert trial.page_after(trial.calls[0]).text() == "[old] [ ] [One] [scripted]"
    assert trial.page().text() == "[typed] [x] [Two] [scripted]"
    assert trial.page().select("#a")[0].attribute("value") == "old"


def test_a_password_stays_one_when_it_is_shown(trial_of):
    trial = trial_of("<input id=f type=password>", "f.type = 'text'", "f.value = 'pw'")
    assert trial.page().select("input[type=text]")[0].value.startswith("[redacted")


def test_display_contents_is_visible_unless_something_hides_it(trial_of):
    flat = "style='display: contents'"
    page = trial_of(
        f"<div id=a {flat}><div id=b {flat}>shown</div></div><div hidden><div id=c {flat}>no</div></div>"
        f"<div id=d style='display: contents; visibility: hidden'>no</div>"
        f"<details><div id=e {flat}>no</div></details>"
    ).page()
    assert [element.attribute("id") for element in page.select("[id]") if element.visible] == ["a", "b"]


@pytest.mark.parametrize(
    ("css", "script"),
    [
        (":checked ~ div > p { display: none }", "box.checked = true"),
        (r":focus ~ div .md\:off { display: none }", "box.focus()"),
        ("div { :checked + & p { visibility: hidden } }", "box.checked = true"),
        (":checked + div { --shown: none } p { display: var(--shown, block) }", "box.checked = true"),
        ("body:has(.busy) :is(p, li) { display: none }", "box.className = 'busy'"),
        ("p { color: red }", "document.styleSheets[0].cssRules[0].style.display = 'none'"),
        ("", "document.styleSheets[0].insertRule('p { display: none }')"),
        ("p { display: block !important }</style><style>p { display: none }",
         "document.styleSheets[0].disabled = true"),
        ("", "document.styleSheets[0].ownerNode.append('p { display: none }')"),
        ("", "document.adoptedStyleSheets[document.adoptedStyleSheets.push(new CSSStyleSheet()) - 1]"
             ".replaceSync('p { display: none }')"),
    ],
)  # fmt: skip
def test_an_element_hidden_from_afar_is_hidden_after_that_call(trial_of, css, script):
    html = f"<style>{css}</style><input id=box type=checkbox><div><p class=md:off>Text</p></div>"
    trial = trial_of(html, "", "", script, "")
    assert [trial.page_after(call).select("p")[0].visible for call in trial.calls] == [
        True,
        True,
        False,
        False,
    ]


def test_a_rule_that_a_script_holds_on_to_is_followed(site, trial_of):
    site["/a.css"] = "p { top: 0 }"
    trial = trial_of(
        "<link rel=stylesheet href=/a.css><script>rule = document.styleSheets[0].rules[0]</script><p>Text",
        "",
        "rule.style.display = 'none'",
    )
    assert texts_after_calls(trial) == ["Text", ""]
    assert trial.page().select("link[href='/a.css']")[0].state == {"css": "p { top: 0px; display: none; }"}


def test_a_page_that_builds_itself_is_not_sent_twice(trial_of):
    build = "document.body.append(Object.assign(document.createElement('p'), {textContent: 'x'.repeat(1e5)}))"
    trial = trial_of("<b id=note></b>", build, "note.append('done')")
    assert trial.page().select("#note")[0].text == "done"
    sent = [each for each in trial.cassette.records() if isinstance(each, DomChanged)]
    assert len([each for each in sent if len(each.changes) > 1e5]) == 1


def test_rules_that_scripts_built_are_kept(trial_of):
    page = trial_of(
        "<style id=plain>b { color: red }</style><style id=built>i { color: red }</style><div id=host></div>",
        """built.sheet.insertRule('u { top: 0 }', 1);
        const sheet = new CSSStyleSheet(); sheet.replaceSync('p { top: 1px }');
        host.attachShadow({mode: 'open'}).adoptedStyleSheets = document.adoptedStyleSheets = [sheet]""",
    ).page()
    assert [style.state for style in page.select("style")] == [
        {},
        {"css": "i { color: red; }\nu { top: 0px; }"},
    ]
    assert page.document().root.state == {"adopted": [0], "sheets": ["p { top: 1px; }"]}
    assert page.select("#host")[0].shadow_root.state == {"adopted": [0]}


def test_names_that_shadow_the_dom_do_no_harm(trial_of):
    names = ["childNodes", "firstChild", "lastChild", "nodeType", "id", "attributes", "matches", "shadowRoot"]
    fields = "".join(f"<input type=hidden name={name}>" for name in names)
    trial = trial_of(
        f"<img name=childNodes><p id=cdprecorderSync></p><form __proto__=x>{fields}Before</form>",
        "document.forms[0].append(' after \\ud800')",
    )
    assert trial.page().text() == "Before after \ufffd"
    assert len(trial.page().select("form[__proto__=x] > input")) == len(names)


def test_a_rewritten_document_is_still_followed(site, recorded_page, cassette):
    with recorded_page(site.page("<p>Old</p>")) as page:
        page.evaluate("document.open(); document.write('<p>New</p><input id=field>'); document.close()")
        page.fill("#field", "typed")
    assert Trial.open(cassette).page().text() == "New\n[typed]"


def test_a_very_deep_tree_is_recorded(trial_of):
    script = """let tip = top_;
        for (let depth = 0; depth < 3000; depth++) tip = tip.appendChild(document.createElement('div'));
        tip.append('bottom')"""
    page = trial_of("<div id=top_ hidden></div>", script).page()
    assert len(page.select("#top_ div")) == 3000
    assert page.select("#top_")[0].text == "bottom"


def test_going_back_restores_the_earlier_document(site, recorded_page, cassette):
    first = site.page(
        "<p id=p>First</p><script>onpageshow = event => p.title = window.cached = event.persisted</script>"
    )
    with recorded_page(first, browser=WITH_BACK_FORWARD_CACHE) as page:
        page.evaluate("p.append(' edited')")
        page.goto(site.page("<p>Second</p>", "/second"))
        session = page.context.new_cdp_session(page)
        session.send("Runtime.evaluate", {"expression": "history.back()"})
        until(
            lambda: session.send("Runtime.evaluate", {"expression": "window.cached"})["result"].get("value")
        )
    page = Trial.open(cassette).page()
    assert (page.url, page.text(), page.gaps) == (first, "First edited", [])


def test_what_the_old_document_does_as_it_leaves_stays_out_of_the_new_one(site, recorded_page, cassette):
    leaving = "<p id=p>Old</p><script>onpagehide = () => p.textContent = 'Leaving'</script>"
    with recorded_page(site.page(leaving)) as page:
        for origin in (site.url, site.other_site, site.url):
            page.goto(f"{origin}/")
    page = Trial.open(cassette).page()
    assert (page.text(), page.gaps) == ("Old", [])


def test_the_page_after_a_call_that_navigates_is_the_new_one(site, recorded_page, cassette):
    site.page("<p>Cart</p>" + tool("empty", "document.body.append('Emptied')"), "/cart")
    with recorded_page(site.page("<p>Shop</p>" + tool("go", "setTimeout(() => location = '/cart')"))) as page:
        page.webmcp.call_tool("go", {})
        page.wait_for_url("**/cart")
        page.webmcp.call_tool("empty", {})
    assert texts_after_calls(Trial.open(cassette)) == ["Cart", "Cart\nEmptied"]


def test_a_busy_page_starts_afresh_so_that_reading_stays_short(trial_of):
    trial = trial_of("<p id=p></p>", "for (let n = 1; n <= 1000; n++) { p.textContent = n; await null }")
    records = trial.records(DomChanged)
    last_snapshot = max(position for position, record in enumerate(records) if record.snapshot)
    assert len(records) - last_snapshot < 300
    assert trial.page().text() == "1000"


def test_mutations_are_counted_by_target_but_not_the_parsers(trial_of):
    trial = trial_of(
        "<ul id=list><li class='a b c'>One</li><li>Two</li></ul>",
        "const [a, b] = list.children; a.title = 'x'; a.firstChild.data = '1'; b.replaceWith('x', 'y')",
    )
    assert {seen.target: seen.counts for seen in trial.records(EffectSeen) if seen.kind == "dom"} == {
        "li.a.b": {"attributes": 1},
        "#text": {"text": 1},
        "#list": {"added": 2, "removed": 1},
    }


def test_a_second_injection_only_sends_a_fresh_snapshot(site, playwright, shared_browser):
    source = dom_script()
    browser = playwright.chromium.connect_over_cdp(shared_browser.url)
    page = browser.new_page()
    page.goto(site.page("<p id=p>Loaded before</p>"))
    page.evaluate("window.sent = []; window.cdprecorderReport = report => sent.push(JSON.parse(report)); 0")
    page.evaluate(source)
    page.evaluate(source)
    page.evaluate("p.title = 'changed'")
    changes = page.evaluate("sent.filter(report => !report.view)")
    assert [report["snapshot"] for report in changes] == [True, True, False]
    browser.close()
