"""A small shop that makes up order ids and timestamps, as real sites do."""

import uuid
from datetime import UTC, datetime
from itertools import count

from aiohttp import web

from tests.support.site import tool

_NUMBERS = count(1001)


def _fetching(request):
    return f"const got = await (await fetch({request})).json(); out.textContent = JSON.stringify(got); return got"


def serve_shop(site):
    orders = {}

    async def order(request):
        number = next(_NUMBERS)
        orders[number] = await request.json()
        return web.json_response(
            {"orderId": number, "at": datetime.now(UTC).isoformat(), "trace": str(uuid.uuid4())}
        )

    def status(request):
        found = orders.get(int(request.query["id"]))
        return web.json_response({"item": found["item"]} if found else {"error": "no such order"})

    site["/api/order"], site["/api/status"] = order, status
    site["/shop.css"] = "p { color: teal }"
    return site.page(
        "<link rel=stylesheet href=/shop.css><p id=out></p><button id=help>Help</button>"
        + tool("order", _fetching("'/api/order', {method: 'POST', body: JSON.stringify(input)}"))
        + tool("status", _fetching("`/api/status?id=${input.orderId}&_=${Date.now()}`")),
        "/shop",
    )


def order_tea(client, **more):
    placed = client.call("order", item="tea", **more)["output"]
    client.call("status", orderId=placed["orderId"])
