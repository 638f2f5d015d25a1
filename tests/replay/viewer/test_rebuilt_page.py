"""Pages recorded from Chromium, then rebuilt by the viewer."""

import json
import sys

from playwright.sync_api import expect

from replay.trial.trial import Trial
from replay.viewer.timeline import timeline
from tests.support.clients import until
from tests.support.site import redirect, tool
from tests.support.viewer import PIXEL, matches, rebuilt

RED, GREEN, BLUE = "rgb(255, 0, 0)", "rgb(0, 128, 0)", "rgb(0, 0, 255)"


def test_hostile_markup_is_shown_inert(site, recorded_client, cassette, view):
    handler = "top.document.title='owned'"
    markup = f'</script><!--<script><img src=/missing onerror="{handler}"><script>{handler}</script>'
    as_literal = json.dumps(markup).replace("<", "\\u003c")
    url = site.page(
        f"""<meta http-equiv=refresh content="600;url=/refreshed"><base href="{site.url}/">
        <link rel=prefetch href=/prefetched>
        <style>@import "/imported.css"; p {{ background: u\\72l({site.url}/escaped) }}</style>
        <p>text</p><img src=/missing onerror="{handler}"><svg onload="{handler}"><image href=/drawn /></svg>
        <a id=away href=/away target=_top ping=/pinged>away</a><a id=js href="javascript:{handler}">js</a>
        <form action=/sent method=post><input name=appendChild><button onclick="{handler}">send</button></form>
        <iframe srcdoc="<p>inner</p><script>{handler}</script>"></iframe><object data=/object></object>
        <video src=/video autoplay></video><noscript>no scripts</noscript>"""
        + tool("echo", f"console.error({as_literal}); return {as_literal}")
    )
    with recorded_client(url) as client:
        client.call("echo", text=markup)
    site.hits.clear()

    tab = view(Trial.open(cassette), "#call:1")
    address, page = tab.url, rebuilt(tab)
    expect(tab.locator(".details")).to_contain_text(markup)
    expect(page.frame_locator("iframe").locator("p")).to_have_text("inner")
    for target in ("#away", "#js", "button"):
        page.locator(target).dispatch_event("click")
    assert matches(tab, "[onerror], meta[http-equiv], a[href='/away']")[0] == "count 3"
    expect(page.locator("body")).not_to_contain_text("no scripts")
    assert page.locator("meta, script, base, object, [onerror], [onload], [onclick]").count() == 0
    assert (tab.title(), tab.url, site.hits) == ("run.cassette · cdprecorder", address, [])


def test_styles_images_frames_shadow_roots_and_values(site, recorded_client, cassette, view):
    site["/css/main.css"] = '@import "more.css"; #drawn { background: url(../pixel.png) }'
    site["/css/more.css"] = (
        "@import url(main.css); #imported { color: red } x-card:not(:defined) { display: none }"
    )
    site["/pixel.png"] = PIXEL
    site["/moved.png"] = redirect("/pixel.png")
    site["/inner"] = "<!doctype html><style>b { color: blue }</style><b class=note>framed</b>"
    url = site.page(
        """<link rel=stylesheet href=css/main.css><style id=built></style>
        <p id=imported>a</p><p id=drawn>b</p><p id=ruled>c</p><img src=moved.png><iframe src=/inner></iframe>
        <x-card></x-card><input id=name><input id=box type=checkbox><select><option>x<option>y</select>
        <i class=note hidden>unseen</i>
        <script>
          customElements.define("x-card", class extends HTMLElement {});
          built.sheet.insertRule("#ruled { color: green }");
          const root = document.querySelector("x-card").attachShadow({mode: "open"});
          root.innerHTML = "<b class=note>Draft</b>";
          const sheet = new CSSStyleSheet(); sheet.replaceSync("b { color: blue }");
          root.adoptedStyleSheets = [sheet];
        </script>"""
        + tool(
            "save",
            """root.firstChild.textContent = "Saved"; document.querySelector("#name").value = "Ada";
            box.checked = true; document.querySelector("select").value = "y"; return 1""",
        )
        + tool("undo", 'root.firstChild.textContent = "Undone"; return 1')
    )
    with recorded_client(url) as client:
        until(lambda: client.evaluate("document.readyState") == "complete")
        client.call("save")
        client.call("undo")
    trial = Trial.open(cassette)

    tab = view(trial, "#call:1")
    page = rebuilt(tab)
    expect(page.locator("#imported")).to_have_css("color", RED)
    expect(page.locator("#ruled")).to_have_css("color", GREEN)
    assert "data:image/png" in page.locator("#drawn").evaluate("p => getComputedStyle(p).backgroundImage")
    expect(page.locator("img")).to_have_js_property("naturalWidth", 1)
    expect(page.frame_locator("iframe").locator("b")).to_have_css("color", BLUE)
    saved = page.locator("x-card b")
    expect(saved).to_be_visible()
    expect(saved).to_have_text("Saved")
    expect(saved).to_have_css("color", BLUE)
    expect(saved).to_have_css("outline-style", "solid")
    expect(page.locator("#ruled")).to_have_css("outline-style", "none")
    expect(page.locator("#name")).to_have_value("Ada")
    expect(page.locator("#box")).to_be_checked()
    expect(page.locator("select")).to_have_value("y")

    assert matches(tab, ".note") == ["count 1", 'hidden i text "unseen"']
    assert matches(tab, ".note", pierce=True)[2:] == ['visible b text "Saved"', 'visible b text "framed"']
    assert matches(tab, "p:hover") == ["DOM checks do not support :hover"]
    assert matches(tab, "p[") == ["This is not a valid selector."]
    for selector in ("*", ":checked", "link, script", "body > :nth-child(2n)", "img[src^=moved]"):
        for pierce in (False, True):
            count = len(trial.page_after(trial.calls[0]).select(selector, pierce))
            assert matches(tab, selector, pierce)[0] == f"count {count}", selector

    tab.get_by_role("button", name="Before").click()
    expect(rebuilt(tab).locator("x-card b")).to_have_text("Draft")
    spans = {row.id: row.span for row in timeline(trial)}
    for call in trial.calls:
        assert spans[call.id][1] == min(trial.page_after(call).moment, sys.float_info.max)
