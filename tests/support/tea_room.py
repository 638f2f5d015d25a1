"""A page to click on, and scripted models (test doubles) that read an agent's listing of it."""

import json
import re

from tests.support.model_server import Say

_PAGE = """<title>Tea room</title><h1>Tea room</h1><a href="/help" target="_blank">Help</a>
<p><input aria-label="Guest"></p>
<p>Green tea ${price} <button onclick="buy('green')">Buy</button></p>
<p>Black tea $3 <button onclick="buy('black')">Buy</button></p><p id="out"></p>
<script>
async function buy(tea) {{
  await fetch("/buy", {{method: "POST", body: JSON.stringify({{tea, guest: document.querySelector("input").value}})}});
  out.textContent = "Bought " + tea;
}}
</script>"""


def serve_tea_room(site, price=4, shift=0, more=""):
    """`shift` adds nodes that nobody sees, so that the elements get other numbers."""
    site.page("<title>Help</title><p>Ask the staff.</p>", "/help")
    return site.page("<body>" + "<!---->" * shift + _PAGE.format(price=price) + more)


def bought(site):
    return [json.loads(hit.body) for hit in site.hits if hit.path == "/buy"]


async def last_match(request, pattern):
    return re.findall(pattern, await request.text())[-1]


def _uncounted(value):
    """browser-use refuses a usage with no total."""
    return Say(json.dumps(value), usage=None)


def for_browser_use():
    def step(action, pattern="()"):
        async def say(request):
            found = await last_match(request, pattern)
            thought = {"evaluation_previous_goal": "Fine", "memory": "", "next_goal": f"Use {found}"}
            return _uncounted({**thought, "action": [action(found)]})

        return say

    return [
        step(lambda found: {"click": {"index": int(found)}}, r"\[(\d+)\]<a"),
        step(lambda found: {"switch": {"tab_id": found}}, r"Tab (\w{4}): http://[\d.:]+/? "),
        step(lambda found: {"input": {"index": int(found), "text": "Ada"}}, r"\[(\d+)\]<input aria"),
        step(lambda found: {"click": {"index": int(found)}}, r"\[(\d+)\]<button"),
        step(lambda _: {"done": {"text": "Bought.", "success": True}}),
        _uncounted({"reasoning": "", "verdict": True, "failure_reason": ""}),
    ]


def for_stagehand(how):
    def act(role, method, *arguments):
        async def say(request):
            element = await last_match(request, rf"\[(\d+-\d+)\] {role}")
            action = {"elementId": element, "description": role, "method": method, "arguments": arguments}
            return json.dumps({"action": action, "twoStep": False})

        return say

    fill, click = act("textbox", "fill", "Ada"), act("button", "click")
    if how == "act":
        return [fill, click, '{"extraction": "Bought."}', '{"progress": "", "completed": true}']
    return [
        Say(calls=[("ariaTree", {})]),
        Say(calls=[("act", {"action": "type Ada"})]),
        fill,
        Say(calls=[("act", {"action": "buy black tea"})]),
        click,
        Say(calls=[("ariaTree", {})]),
        Say(calls=[("done", {"reasoning": "Bought.", "taskComplete": True})]),
        Say(calls=[("done", {"reasoning": "Bought.", "taskComplete": True})]),
    ]
