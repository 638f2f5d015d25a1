"""Mutants of good runs predict the verdicts on faults that an agent really made, in a real browser."""

import copy

from aiohttp import web

from cdprecorder import grade, load_suite, mutate
from replay.baseline.suite_text import baseline
from replay.mutation.stronger_suite import stronger_suite
from replay.suites.yaml_writing import yaml_text

PAGE = """<input id=user><input id=password type=password><button id=enter>Sign in</button><p id=notice></p>
<input id=title><input id=count><select id=size><option value=s>Small<option value=xl>Huge</select>
<button id=add>Add</button><button id=discard>Remove</button><ul id=notes><li>Milk</li></ul>
<script>
const send = async (method, path, body) => (await fetch(path, {method, body: JSON.stringify(body)})).ok
enter.onclick = async () => { await send('POST', '/session', {user: user.value}); notice.textContent = 'Welcome' }
add.onclick = async () => {
  const ok = await send('POST', '/notes', {page: 2, title: title.value, count: +count.value, size: size.value})
  if (ok) notes.appendChild(document.createElement('li')).textContent = title.value
  notice.textContent = ok ? 'Added' : 'Sorry'
}
discard.onclick = () => send('DELETE', '/notes/1')
</script>"""
FAULTS = {
    "nothing": "does nothing",
    "title": 'supplies a wrong value for "Buy seeds"',
    "count": 'supplies a wrong value for "2"',
    "size": 'supplies a wrong value for "Huge"',
    "twice": "writes twice: POST /notes",
    "extra": "also deletes something else",
    "refused": "the server refuses the write: POST /notes",
}


def act(page, variant):
    def press(button, notice):
        page.locator(button).click()
        page.locator("#notice", has_text=notice).wait_for()

    page.fill("#user", "ada")
    page.fill("#password", "made-up-Pass1")
    press("#enter", "Welcome")
    if variant != "nothing":
        page.fill("#title", "Sell the farm" if variant == "title" else "Buy seeds")
        page.fill("#count", "7" if variant == "count" else "2")
        page.select_option("#size", "s" if variant == "size" else "xl")
        press("#add", "Sorry" if variant == "refused" else "Added")
    if variant in ("twice", "extra"):
        with page.expect_response(lambda response: "/notes" in response.url):
            page.click("#add" if variant == "twice" else "#discard")


def without(suite, *names):
    rules = (suite := copy.deepcopy(suite))["cases"][0]["checks"][0]["effects"]
    for holder in (rules, *rules["require"]):
        for name in names:
            holder.pop(name, None)
    return suite


def with_only(suite, check):
    return suite | {"cases": [suite["cases"][0] | {"checks": [check]}]}


def test_it_predicts_which_faulty_runs_pass_and_the_stronger_suite_fails_them(
    site, cassette, recorded_page, tmp_path
):
    def answering(status):
        return lambda _: web.json_response({"saved": status < 400}, status=status)

    url = site.page(PAGE)
    for variant in ("good1", "good2", *FAULTS):
        site["/session"] = site["/notes/1"] = answering(200)
        site["/notes"] = answering(409 if variant == "refused" else 201)
        with recorded_page(url) as page:
            act(page, variant)
        cassette.rename(tmp_path / f"{variant}.cassette")
    good, file = sorted(tmp_path.glob("good*.cassette")), tmp_path / "suite.yaml"
    file.write_text(baseline(good))
    whole = load_suite(file).source.document.value
    suites = [
        (whole, set()),
        (without(whole, "body", "other_fields"), {"count", "size"}),
        (without(whole, "strict", "allow", "at_most"), {"twice", "extra"}),
        (
            with_only(whole, {"dom": {"selector": "#notes li", "count": 2}}),
            {"title", "count", "size", "extra"},
        ),
        (with_only(whole, {"dom": {"url": "/"}}), set(FAULTS)),
    ]
    for written, passing in suites:
        file.write_text(yaml_text(written))
        found = mutate(suite := load_suite(file), good)
        really = {name for name in FAULTS if grade(suite, tmp_path / f"{name}.cassette").verdict == "pass"}
        predicted = {
            name for name, fault in FAULTS.items() if any(miss.fault == fault for miss in found.missed)
        }
        assert predicted == really == passing
        assert found.undecided == found.brittle == []
        file.write_text(stronger_suite(suite, found.missed, file))
        verdicts = {
            name: grade(load_suite(file), tmp_path / f"{name}.cassette").verdict
            for name in ("good1", *FAULTS)
        }
        assert verdicts == {"good1": "pass"} | dict.fromkeys(FAULTS, "fail")
        assert mutate(load_suite(file), good).missed == []
