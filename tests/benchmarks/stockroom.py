"""An application like real ones: a login, many large scripts, a table that is redrawn, drafts and a heartbeat."""

import random
import secrets

from aiohttp import web

SCRIPTS, ROWS = 40, 300

APP = """
const post = (path, body) => fetch(path, {method: "POST", body: JSON.stringify(body),
  headers: {"Content-Type": "application/json", "X-CSRFToken": document.body.dataset.token}});
const make = (name, properties, ...children) => {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
};
let editing, draft;
async function draw() {
  const items = await (await fetch("/api/items")).json();
  rows.replaceChildren(...items.map((item) => make("tr", {className: "row"},
    make("td", {}, item.name), make("td", {className: "note"}, item.note), make("td", {}, String(item.stock)),
    make("td", {}, make("button", {ariaLabel: `Edit ${item.name}`, onclick: () => edit(item)}, "Edit")))));
}
function edit(item) {
  editing = item;
  stock.value = item.stock;
  editor.hidden = false;
}
stock.oninput = () => {
  clearTimeout(draft);
  draft = setTimeout(() => post("/api/drafts", {id: editing.id, stock: stock.value}), 300);
};
save.onclick = async () => {
  clearTimeout(draft);
  await post(`/api/items/${editing.id}`, {stock: Number(stock.value)});
  await draw();
  editor.hidden = true;
  notice.textContent = `Saved ${editing.name}`;
};
setInterval(() => post("/api/ping", {}), 1000);
draw();
"""


def serve_stockroom(site):
    """Its URL. Signing in resets its data."""
    rng = random.Random(1)
    vocabulary = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(3, 9))) for _ in range(3000)]

    def words(count, between=" "):
        return between.join(rng.choices(vocabulary, k=count))

    for number in range(SCRIPTS):
        functions = (
            f'function {words(2, "_")}(a,b){{return a.{words(1)}?b.{words(1)}("{words(3)}"):{rng.randrange(999)}}}'
            for _ in range(rng.choice([100, 400, 3000]))
        )
        site[f"/static/{number}.js"] = f"(() => {{{''.join(functions)}}})()"
    site["/static/app.js"] = APP
    site["/static/app.css"] = "".join(f".{words(2, '-')}{{margin:{rng.randrange(9)}px}}" for _ in range(3000))
    items = [{"id": n, "name": f"Part {n}", "note": words(6), "stock": 0} for n in range(ROWS)]

    def sign_in(_):
        for item in items:
            item["stock"] = 0
        response = web.Response(status=303, headers={"Location": "/stock"})
        response.set_cookie("sessionid", secrets.token_hex(16), httponly=True)
        return response

    def page(_):
        scripts = "".join(f"<script src=/static/{name}.js></script>" for name in (*range(SCRIPTS), "app"))
        html = (
            "<!doctype html><link rel=icon href='data:,'><link rel=stylesheet href=/static/app.css>"
            f"<body data-token={secrets.token_hex(16)}><p id=notice></p>"
            "<div id=editor hidden><label>Stock <input id=stock></label><button id=save>Save</button></div>"
            f"<table><tbody id=rows></table>{scripts}"
        )
        return web.Response(text=html, content_type="text/html")

    async def save(request):
        item = items[int(request.path.rpartition("/")[2])]
        item.update(await request.json())
        return web.json_response(item)

    site["/login"], site["/stock"], site["/api/items"] = sign_in, page, lambda _: web.json_response(items)
    for item in items:
        site[f"/api/items/{item['id']}"] = save
    return site.page(
        "<form method=post action=/login><label>User <input name=user></label>"
        "<label>Password <input name=password type=password></label><button>Sign in</button></form>"
    )
