"""A shop page of any size, with varied text so that it does not compress unrealistically well."""

import random

from aiohttp import web

from tests.support.site import tool

_ELEMENTS_PER_CARD = 8


def _words(rng, vocabulary, count):
    return " ".join(rng.choices(vocabulary, k=count))


def serve_shop(site, elements):
    rng = random.Random(elements)
    vocabulary = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(3, 9))) for _ in range(2000)]
    cards = "".join(
        f'<li class="card" data-id="{n}"><h3>{_words(rng, vocabulary, 2)}</h3><p>{_words(rng, vocabulary, 6)}</p>'
        f'<div class="row"><span class="price">€{rng.randint(5, 999)}.{rng.randint(0, 99):02}</span>'
        f'<a href="/item/{n}">Details</a><button class="add"><b>Add</b></button></div></li>'
        for n in range(elements // _ELEMENTS_PER_CARD)
    )
    site["/shop.css"] = (
        ".card { display: inline-block; width: 14em } .row { display: flex } .picked { color: teal }"
    )
    site["/api/search"] = lambda _: web.json_response(
        [{"id": rng.randrange(250), "title": _words(rng, vocabulary, 3)} for _ in range(10)]
    )
    search = """
        const found = await (await fetch("/api/search?q=" + input.query)).json();
        results.replaceChildren(...found.map((item) => Object.assign(document.createElement("li"), {textContent: item.title})));
        return found"""  # noqa: E501
    add = """
        await (await fetch("/api/cart", {method: "POST", body: JSON.stringify(input)})).json();
        document.querySelector(`[data-id="${input.id}"]`).classList.add("picked");
        return {items: ++count.textContent}"""
    return site.page(
        '<link rel=stylesheet href=/shop.css><input id=note><button id=save onclick="saved.textContent = note.value">'
        f"Save</button><p id=saved></p><p id=count>0</p><ol id=results></ol><ul>{cards}</ul>"
        + tool("search", search)
        + tool("add", add),
        f"/shop{elements}",
    )
