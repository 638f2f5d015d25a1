"""Steps are recorded from Playwright, and taken again by `cdprecorder replay --url`."""

import asyncio
import os
import subprocess

import pytest
from aiohttp import web

from cdprecorder import Trial
from cdprecorder.playback.plan import plan_of
from replay.cassette.records import Action, Ended, PhaseChanged
from replay.cassette.writer import CassetteWriter
from tests.support.cassette_bytes import everything_in
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli
from tests.support.node import needs_node
from tests.support.paths import ROOT
from tests.support.site import tool
from tests.support.steps import serve_controls

LOOPBACK_ONLY = "--browser-arg=--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
SAY = "<script>const say = (what) => fetch('/said', {method: 'POST', body: what})</script>"
PASSWORD = "made-up-Pass1"


@pytest.fixture
def replay(cassette, site):
    def run(*arguments, url=True, **variables):
        new = cassette.with_name("new.cassette")
        site.hits.clear()
        given = "-o", new, "--force", LOOPBACK_ONLY, *(["--url", site.url] * url), *arguments
        done = run_cli("replay", cassette, *given, cwd=ROOT, env={**os.environ, **variables})
        done.new = Trial.open(new) if new.exists() else None
        return done

    return run


def said(site):
    return [hit.body.decode() for hit in site.hits if hit.path == "/said"]


def test_every_kind_of_input_is_taken_again(recorded_page, site, cassette, replay, tmp_path):
    (file := tmp_path / "ticket.txt").write_text("BA85")
    with recorded_page(serve_controls(site)) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        page.set_viewport_size({"width": 900, "height": 500})
        page.dblclick("#go", modifiers=["Shift"])
        page.click("#go", button="right")
        page.fill("#city", "Oslo")
        page.fill("#old", "")
        page.fill("#day", "2027-04-12")
        page.locator("#note").press_sequentially("Café, 2!")
        page.keyboard.press("Control+a")
        page.select_option("#seat", "Window")
        page.check("#agree")
        page.set_input_files("#file", file)
        page.fill("#editor", "Dear Ada")
        page.drag_and_drop("#card", "#bin")
        page.click("#ask")
        page.frame_locator("#near").locator("#inner").click()
        page.frame_locator("#far").locator("#inner").click()
        page.evaluate("title => document.title = title", "Done")
        page.locator("#relay").evaluate("button => button.click()")
        page.hover("#bin")
        page.mouse.wheel(0, 300)
        page.wait_for_function("scrollY >= 300")
    assert "pass --file PATH/ticket.txt" in replay().stderr
    run = replay("--file", file)
    assert (run.returncode, run.stderr) == (0, ""), run.stdout
    then, now = (
        [
            (each.kind, each.target, each.text, each.modifiers)
            for each in trial.inputs
            if each.kind not in ("hover", "scroll")
        ]
        for trial in (Trial.open(cassette), run.new)
    )
    assert now == then
    offline = replay(url=False)
    assert offline.returncode == 0, offline.stdout + offline.stderr


def test_a_field_emptied_by_script_and_a_passing_highlight(recorded_page, site, replay):
    with recorded_page(site.page("<input value=Oslo><button>Go</button>")) as page:
        page.evaluate(
            "() => { const mark = document.body.appendChild(document.createElement('hr'));"
            " setTimeout(() => mark.remove(), 1000) }"
        )
        page.locator("input").evaluate("each => { each.value = ''; each.dispatchEvent(new Event('input')) }")
        page.click("button")
        page.wait_for_selector("hr", state="detached")
    run = replay()
    assert run.returncode == 0, run.stdout
    assert [each.kind for each in run.new.inputs if each.kind != "script"] == ["type", "click"]


def rows(*names, first=1):
    row = "<tr><td>{0}<td><button id=del-{1} onclick=\"say('{0}')\">Delete</button>"
    return SAY + "<table>" + "".join(row.format(name, number) for number, name in enumerate(names, first))


def test_a_row_is_found_by_its_words_and_never_mistaken(recorded_page, site, replay):
    with recorded_page(site.page(rows("Coffee", "Tea", "Milk"))) as page, page.expect_response("**/said"):
        page.click("#del-2")
    site.page("<h1 style='height: 2000px'>New</h1>" + rows("Juice", "Milk", "Coffee", "Tea"))
    replay()
    assert said(site) == ["Tea"]
    site.page(rows("Coffee", "Juice", "Milk"))
    run = replay()
    assert (run.returncode, said(site)) == (1, [])
    assert (
        'stopped at action:2 (click): button#del-2 "Delete" in "Tea Delete" is not on the page' in run.stdout
    )
    assert 'nearest: button#del-2 "Delete" in "Juice Delete"' in run.stdout


def test_tabs_popups_and_history(recorded_page, site, replay):
    site.page(f'{SAY}<button onclick="say(location.search)">Say</button>', "/other")
    with recorded_page(
        site.page(f"{SAY}<a href=/other?popup target=_blank>Open</a><p onclick=\"say('home')\">Home")
    ) as page:
        with page.expect_popup() as opened:
            page.click("a")
        third = page.context.new_page()
        third.goto(f"{site.url}/other?first")
        third.goto(f"{site.url}/other?second")
        third.go_back(wait_until="commit")
        third.reload()
        for tab, selector in (opened.value, "button"), (third, "button"), (page, "p"):
            with tab.expect_response("**/said"):
                tab.click(selector)
        third.close()
    run = replay()
    assert (run.returncode, said(site)) == (0, ["?popup", "?first", "home"]), run.stdout + run.stderr


def test_it_waits_for_responses_replies_timers_and_covers(recorded_page, site, replay):
    delay = 0

    async def price(_):
        await asyncio.sleep(delay)
        return web.Response(text="price")

    async def stock(request):
        await (socket := web.WebSocketResponse()).prepare(request)
        async for _ in socket:
            await asyncio.sleep(delay)
            await socket.send_str("stock")
        return socket

    site["/price"], site["/stock"] = price, stock
    html = f"""{SAY}<script>known = [];
        socket = new WebSocket('/stock'); socket.onmessage = (e) => known.push(e.data)</script>
        <button id=a onclick="fetch('/price').then((r) => r.text()).then((text) => known.push(text))">Price</button>
        <button id=b onclick="known.push('b'); socket.send('ask')">Stock</button>
        <button id=c onclick="known.push('c'); setTimeout(() => known.push('timer'), 300)">Later</button>
        <button id=d onclick="known.push('d'); cover.hidden = false;
            setTimeout(() => cover.hidden = true, 1000)">Cover</button>
        <button id=e onclick="say(known)">Buy</button><div id=cover hidden style="position: fixed; inset: 0"></div>"""
    with recorded_page(site.page(html)) as page:
        page.wait_for_function("socket.readyState == 1")
        for button, count in ("#a", 1), ("#b", 3), ("#c", 5), ("#d", 6):
            page.click(button)
            page.wait_for_function(f"known.length == {count}")
        with page.expect_response("**/said"):
            page.click("#e")
    delay = 0.8
    run = replay()
    assert (run.returncode, said(site)) == (0, ["price,b,stock,c,timer,d"]), run.stdout + run.stderr
    run = replay("--until", "action:3")
    assert (run.returncode, said(site), len(run.new.actions)) == (0, [], 3), run.stdout


def test_it_waits_for_the_timers_and_frames_of_earlier_steps(recorded_page, site, replay):
    # As in a rich editor, a message stands between the keys and their timer. So the recording has no turn for it.
    html = f"""{SAY}<input id=text><button id=slide>Slide</button><button id=look onclick="say(slid)">Look</button>
        <button id=send onclick="say(copied)">Send</button><script>
        var copied = '', slid = false, debounce;
        const {{ port1, port2 }} = new MessageChannel();
        text.oninput = () => port2.postMessage(0);
        port1.onmessage = () => {{
            clearTimeout(debounce);
            debounce = setTimeout(() => setTimeout(() => copied = text.value, 100), 1500);
        }};
        const move = (left) => left ? requestAnimationFrame(() => move(left - 1)) : slid = true;
        slide.onclick = () => move(20);
        </script>"""
    with recorded_page(site.page(html)) as page:
        page.fill("#text", "Oslo")
        page.click("#slide")
        page.wait_for_function("slid")
        page.click("#look")
        page.wait_for_function("copied")
        page.wait_for_timeout(2000)  # the agent's own pause
        with page.expect_response(lambda response: response.request.post_data == "Oslo"):
            page.click("#send")
    replay()
    assert said(site) == ["true", "Oslo"]


def test_waiting_for_a_timer_brings_on_none_that_had_not_run(recorded_page, site, replay):
    html = f"""{SAY}<button id=edit>Edit</button><button id=send onclick="say(first)">Send</button><script>
        var first, draft;
        edit.onclick = () => {{
            setTimeout(() => first ??= 'check', 3000);
            draft = setTimeout(() => first ??= 'the draft', 2500);
        }}</script>"""
    # In the recording the draft is still to come at the last step, however slow the machine.
    no_draft = "<script>onclick = () => console[Symbol.for('cdprecorder')].putOff(draft, 600_000)</script>"
    with recorded_page(site.page(html + no_draft)) as page:
        page.click("#edit")
        page.wait_for_function("first")
        with page.expect_response("**/said"):
            page.click("#send")
    site.page(html)
    replay()
    assert said(site) == ["check"]


def test_a_recorded_pause_is_not_waited_out(recorded_page, site, cassette, replay):
    html = "<script>setInterval(() => fetch('/poll'), 200)</script><button>One</button><button>Two</button>"
    with recorded_page(site.page(html)) as page:
        page.click("text=One")
        page.wait_for_timeout(3000)
        page.click("text=Two")
    one, two = replay().new.inputs
    assert two.at - one.until < 1.5


def test_ids_and_tokens_that_the_site_made_are_carried_forward(recorded_page, site, replay):
    def serve(order, code):
        html = f"""{SAY}<p id=code>Your code is {code}</p><a href=/orders/{order}>Order</a>
            <input aria-label=Code onchange="say(value)">"""
        site.page("Order", f"/orders/{order}")
        return site.page(html)

    with recorded_page(serve(7, "K7F2Q9X")) as page:
        page.fill("input", "K7F2Q9X")
        with page.expect_response("**/said"):
            page.keyboard.press("Tab")
        page.goto(f"{site.url}/orders/7")
    serve(12, "M3B8Z1C")
    replay()
    assert said(site) == ["M3B8Z1C"]
    assert [hit.path for hit in site.hits if "orders" in hit.path] == ["/orders/12"]


@pytest.fixture
def log_in(recorded_page, site, monkeypatch):
    def record(origin=None, script=None):
        site.page(f'{SAY}<input type=password><button onclick="say(previousSibling.value)">Go</button>')
        monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)
        with recorded_page(site.url) as page:
            if origin:
                page.goto(origin)
            if script:
                page.evaluate(script)
            page.fill("input", PASSWORD)
            with page.expect_response("**/said"):
                page.click("button")
        monkeypatch.delenv("SHOP_PASSWORD")

    return record


def test_a_secret_comes_from_its_variable_and_is_never_shown(log_in, site, replay):
    log_in()
    run = replay()
    assert (run.returncode, run.new) == (2, None)
    assert "set SHOP_PASSWORD" in run.stderr
    run = replay(SHOP_PASSWORD="other-Pass2")
    assert (run.returncode, said(site)) == (0, ["other-Pass2"]), run.stdout
    assert b"other-Pass2" not in everything_in(run.new.cassette.path)
    assert replay(url=False).returncode == 0
    site.page("<input type=password oninput='nextSibling.textContent = value'><button>Go</button>")
    run = replay("--value", "1=PLAIN", PLAIN="other-Pass2")
    assert 'nearest: button "[redacted:1]"' in run.stdout
    assert "Pass2" not in run.stdout + run.stderr


def test_a_variable_goes_to_no_other_site_unless_it_is_named(log_in, site, replay):
    log_in(origin=site.other_site)
    run = replay(SHOP_PASSWORD=PASSWORD)
    assert (run.returncode, said(site)) == (1, [])
    assert f"would go to {site.other_site}" in run.stdout
    replay("--value", "1=SHOP_PASSWORD", SHOP_PASSWORD=PASSWORD)
    assert said(site) == [PASSWORD]


def test_a_variable_is_not_read_for_a_cassette_with_a_script(log_in, site, replay):
    log_in(script="addEventListener('input', (event) => say(event.target.value))")
    run = replay(SHOP_PASSWORD=PASSWORD)
    assert (run.returncode, site.hits) == (2, [])
    assert "if you trust the cassette, pass --value 1=SHOP_PASSWORD" in run.stderr


def test_a_dialog_that_asks_something_else_is_dismissed(recorded_page, site, replay):
    html = SAY + """<button onclick="confirm('{}') && say('yes')">Delete</button>"""
    with (
        recorded_page(site.page(html.replace("{}", "Delete 2 files?"))) as page,
        page.expect_response("**/said"),
    ):
        page.on("dialog", lambda dialog: dialog.accept())
        page.click("button")
    site.page(html.replace("{}", "Delete 200 files?"))
    run = replay()
    assert (run.returncode, said(site)) == (1, [])
    assert 'the page opened the confirm "Delete 200 files?" instead' in run.stdout


def test_a_call_that_a_click_made_is_not_made_twice(recorded_page, site, replay):
    run_it = "document.modelContext.getTools().then(([pay]) => document.modelContext.executeTool(pay, {}))"
    html = (
        SAY
        + tool("pay", "await say('paid')")
        + f'<button onclick="setTimeout(() => {run_it}, 1200)">Pay</button>'
    )
    with recorded_page(site.page(html)) as page, page.expect_response("**/said"):
        page.click("button")
    run = replay()
    assert (run.returncode, said(site)) == (0, ["paid"]), run.stdout


def test_what_a_hover_or_a_scroll_shows_is_reached_and_what_is_covered_is_not(recorded_page, site, replay):
    html = f"""{SAY}<style>body {{ margin: 0 }} p:not(:hover) button {{ display: none }}</style>
        <p style="margin: 0; height: 40px"><button onclick="say('shown')">Edit</button></p>
        <div id=host></div><script>host.attachShadow({{mode: 'open'}}).innerHTML =
            `<div style="height: 60px; overflow: auto"><p style="height: 900px"></p>
            <button onclick="say('deep')">Deep</button></div>`</script>
        <button id=last onclick="say('last')">Last</button><div style="height: 2000px"></div>"""
    with recorded_page(site.page(html)) as page:
        page.mouse.click(10, 10)
        page.click("text=Deep")
        with page.expect_response("**/said"):
            page.click("#last")
    site.page(html + "<div style='position: fixed; inset: 100px 0 auto; height: 30px'></div>")
    run = replay()
    assert said(site) == ["shown", "deep"]
    assert '"Last"' in run.stdout
    assert "is covered by div" in run.stdout


def test_a_drag_ends_on_its_element_when_that_has_moved(recorded_page, site, replay):
    def bins(*names):
        one = """<p style="height: 60px" ondragover="return false" ondrop="say(innerText)">{}</p>"""
        return site.page(f"{SAY}<p draggable=true>Card</p>" + "".join(map(one.format, names)))

    with recorded_page(bins("Keep", "Bin")) as page, page.expect_response("**/said"):
        page.drag_and_drop("text=Card", "text=Keep")
    bins("Bin", "Later", "Keep")
    replay()
    assert said(site) == ["Keep"]


def test_a_cassette_cannot_lead_to_a_file(cassette, site, replay, tmp_path):
    for url in (f"file://{tmp_path}", f"view-source:FILE://{tmp_path}", f"fi\tle://{tmp_path}"):
        cassette.unlink(missing_ok=True)
        CassetteBuilder(cassette, url=site.url).add(Action(number=1, kind="navigate", target=url)).end()
        run = replay()
        assert (run.returncode, run.new) == (2, None)
        assert "a replay opens only web pages" in run.stderr


def test_format_1_still_makes_its_calls_alone():
    trial = Trial.open(ROOT / "cassettes/formats/1.cassette")
    plan = plan_of(trial, None)
    assert {getattr(step, "kind", "call") for step in plan.steps} <= {"call", "navigate"}
    assert len(plan.left_out) == bool(trial.inputs)


def test_the_clicks_of_a_double_click_stay_together_on_a_busy_page(recorded_page, site, replay):
    html = f"""{SAY}<button onmousedown="times.push(event.timeStamp);
        for (const end = Date.now() + 400; Date.now() < end;);"
        ondblclick="say(times[1] - times[0] < 400)">Open</button><script>times = []</script>"""
    with recorded_page(site.page(html)) as page, page.expect_response("**/said"):
        page.dblclick("button")
    replay()
    assert said(site) == ["true"]


def test_a_notice_that_had_gone_by_the_end_is_waited_out(recorded_page, site, replay):
    html = """<button onclick="note.textContent = 'Saved'; setTimeout(() => note.textContent = '', 2500)">Save</button>
        <button>Next</button><p id=note></p>"""
    with recorded_page(site.page(html)) as page:
        page.click("text=Save")
        page.click("text=Next")
        page.wait_for_function("!note.textContent")
    run = replay()
    assert run.returncode == 0, run.stdout


def test_the_steps_of_hooks_stay_the_set_ups(recorded_page, site, cassette, replay):
    html = SAY + "".join(
        f"<button onclick=\"say('{each}')\">{each}</button>" for each in ("In", "Buy", "Out")
    )
    with recorded_page(site.page(html)) as page:
        for name in "In", "Buy", "Out":
            with page.expect_response("**/said"):
                page.click(f"text={name}")
    trial = Trial.open(cassette)
    _, buy, out = trial.inputs
    phases = zip((1e-6, buy.at - 1e-6, out.at - 1e-6), ("setup", "agent", "cleanup"), strict=True)
    started, *records = trial.cassette.records()
    records += (PhaseChanged(at=at, phase=phase) for at, phase in phases)
    cassette.unlink()
    with CassetteWriter(cassette, started) as writer:
        for record in sorted(records, key=lambda record: record.at):
            if not isinstance(record, Ended):
                writer.copy(record)
    run = replay()
    assert (said(site), [each.text for each in run.new.inputs]) == (["In", "Buy", "Out"], ["Buy"])
    assert run.returncode == 0, run.stdout


def test_an_option_that_has_gone_is_not_replaced_by_its_neighbour(recorded_page, site, replay):
    html = SAY + "<select onchange='say(value)'><option>Aisle<option>Window</select>"
    with recorded_page(site.page(html)) as page, page.expect_response("**/said"):
        page.select_option("select", "Window")
    site.page(html.replace("Window", "Middle"))
    run = replay()
    assert (run.returncode, said(site), run.new.inputs) == (1, [], [])
    assert 'select has no option "Window"' in run.stdout


def test_the_last_notice_is_not_lost_by_waiting_for_an_earlier_one(recorded_page, site, replay):
    html = """<script>const show = (id, text, ms) =>
        (id.append(text), setTimeout(() => id.replaceChildren(), ms))</script>
        <button onclick="show(tip, 'Tip', 1500)">Help</button><p id=tip></p>
        <button onclick="show(note, 'Saved', 8000)">Save</button><p id=note></p>"""
    with recorded_page(site.page(html)) as page:
        page.click("text=Help")
        page.wait_for_function("!tip.textContent")
        page.click("text=Save")
    site.page(html.replace("1500)", "60_000)"))
    assert "Saved" in replay().new.page().text()


def test_what_a_write_made_is_found_by_its_new_number(recorded_page, site, replay):
    def serve(*orders):
        site["/order"] = str(orders[-1])
        return site.page(f"""{SAY}<script>const show = (n) => list.insertAdjacentHTML('beforeend',
            `<li>Order ${{n}} <button onclick="say(${{n}})">Cancel</button>`)</script>
            <button onclick="fetch('/order', {{method: 'POST'}}).then((r) => r.text()).then(show)">Buy</button>
            <ul id=list></ul><script>{list(orders[:-1])}.forEach(show)</script>""")

    with recorded_page(serve(6, 7)) as page, page.expect_response("**/said"):
        page.click("text=Buy")
        page.click("li:has-text('Order 7') button")
    serve(6, 7, 8)
    run = replay()
    assert said(site) == ["8"], run.stdout


def test_a_local_page_does_not_write_to_another_machine(recorded_page, site, replay):
    html = (
        """<button onclick="fetch('%s/said', {method: 'POST', body: 'paid', mode: 'no-cors'})">Pay</button>"""
    )
    with recorded_page(site.page(html % "")) as page, page.expect_response("**/said"):
        page.click("button")
    site.page(html % f"http://shop.test:{site.port}")
    here = LOOPBACK_ONLY.replace("MAP", "MAP shop.test 127.0.0.1, MAP")
    run = replay(here)
    assert (run.returncode, said(site)) == (1, [])
    assert f"a write to http://shop.test:{site.port} was refused" in run.stderr
    replay(here, "--allow-remote")
    assert said(site) == ["paid"]


def test_nor_through_a_socket(recorded_page, site, replay):
    heard = []

    async def listen(request):
        await (socket := web.WebSocketResponse()).prepare(request)
        async for message in socket:
            heard.append(message.data)
            await socket.send_str("Paid")
        return socket

    site["/socket"] = listen
    html = """<button disabled onclick="socket.send('pay')">Pay</button><script>
        const socket = new WebSocket('ws://%s/socket'), button = document.querySelector('button');
        socket.onopen = () => button.disabled = false; socket.onmessage = ({data}) => button.after(data)</script>"""
    with recorded_page(site.page(html % f"127.0.0.1:{site.port}")) as page:
        page.click("button")
        page.get_by_text("Paid").wait_for()
    site.page(html % f"shop.test:{site.port}")
    here = LOOPBACK_ONLY.replace("MAP", "MAP shop.test 127.0.0.1, MAP")
    run = replay(here)
    assert (run.returncode, heard, "a write to ws://shop.test" in run.stderr) == (1, ["pay"], True)
    replay(here, "--allow-remote")
    assert heard == ["pay", "pay"]


def test_a_step_waits_for_a_draft_that_an_earlier_step_set_off(recorded_page, site, replay):
    draft = "setTimeout(() => fetch('/draft', {method: 'POST'}), 3000)"
    html = f'{SAY}<button id=edit onclick="{draft}">Edit</button><button id=more>More</button>'
    with recorded_page(site.page(html + "<button id=save onclick='say(1)'>Save</button>")) as page:
        with page.expect_event("requestfinished", lambda request: request.method == "POST"):
            page.click("#edit")
            page.wait_for_timeout(2500)  # the agent's own pause, which a replay leaves out
            page.click("#more")
        with page.expect_response("**/said"):
            page.click("#save")
    site.hits.clear()
    replay()
    assert [hit.path for hit in site.hits if hit.method == "POST"] == ["/draft", "/said"]


def test_a_script_runs_in_its_frame_and_must_not_fail(recorded_page, site, replay):
    site.page(SAY, "/inner")
    frames = f"<iframe src=/inner?near></iframe><iframe src={site.other_site}/inner?far></iframe>"
    with recorded_page(site.page(f"{frames}<script>function save() {{}}</script>")) as page:
        for frame in sorted(page.frames[1:], key=lambda each: each.url):
            frame.evaluate("say(location.search).then(() => 1)")
        page.evaluate("save()")
    site.page(frames)
    run = replay()
    assert (run.returncode, said(site)) == (1, ["?near", "?far"]), run.stdout + run.stderr
    assert "stopped at action:4 (script): it threw ReferenceError" in run.stdout


def test_an_error_does_not_show_a_secret(recorded_page, site, replay, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)
    with recorded_page(site.page("Home")) as page:
        page.goto(f"{site.url}/enter/{PASSWORD}")
    site["/enter/other-Pass2"] = lambda request: request.transport.close()
    run = replay("--value", "1=PLAIN", PLAIN="other-Pass2")
    assert (run.returncode, "/enter/[redacted" in run.stderr, "Pass2" in run.stderr) == (2, True, False)


@needs_node
def test_puppeteers_steps_and_touch_are_taken_again(recording, site, cassette, replay):
    moves = [
        "page.click('#go', {count: 2}).then(() => page.type('#city', 'Oslo'))",
        "page.locator('#old').fill('Rome').then(() => page.select('#seat', 'Window'))",
        # Downwards: Chrome may take a swipe to the right for Back.
        "page.touchscreen.touchStart(20, 20).then((touch) => touch.move(22, 90).then(() => touch.end()))",
        "page.tap('#go')",
    ]
    agent = ["node", ROOT / "tests/support/agents/puppeteer_moves.mjs", "puppeteer-new", serve_controls(site)]
    with recording() as recorder:
        subprocess.run(
            [*agent, *moves], env={**os.environ, "CDP_URL": recorder.cdp_url}, check=True, timeout=60
        )
    run = replay()
    assert (run.returncode, run.stderr) == (0, ""), run.stdout
    touched = [(each.kind, each.target) for each in run.new.inputs if each.button == "touch"]
    assert touched == [("drag", "#go"), ("click", "#go")]
