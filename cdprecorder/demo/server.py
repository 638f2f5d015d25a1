"""The flight site's server."""

import datetime
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from cdprecorder.demo.flights import FLIGHTS, Flight
from cdprecorder.plumbing.local_server import local_server

_SITE = Path(__file__).parent / "site"
_BOOKINGS = web.AppKey("bookings", list[str])


@asynccontextmanager
async def flight_site(port: int = 0) -> AsyncIterator[str]:
    """Serve the site on loopback, by default on a free port, and give its URL."""
    app = web.Application()
    app[_BOOKINGS] = []
    app.add_routes(
        [
            web.get("/", _home),
            web.get("/api/flights", _search),
            web.get("/api/fares/{id}", _fare),
            web.post("/api/bookings/{id}", _book),
            web.post("/api/holds/{id}", _hold),
            web.static("/", _SITE),
        ]
    )
    async with local_server(app, port=port) as origin:
        yield f"{origin}/"


async def _home(_: web.Request) -> web.FileResponse:
    return web.FileResponse(_SITE / "index.html")


async def _search(request: web.Request) -> web.Response:
    query = request.query
    try:
        datetime.date.fromisoformat(query.get("date", ""))
    except ValueError:
        raise web.HTTPBadRequest(text="The date should look like 2027-04-12.") from None
    route = [query.get(end, "").strip().title() for end in ("from", "to")]
    direct_only = query.get("directOnly") == "true"
    flights = [
        flight.summary()
        for flight in FLIGHTS.values()
        if [flight.origin, flight.destination] == route and not (direct_only and flight.via)
    ]
    return web.json_response({"flights": flights})


async def _fare(request: web.Request) -> web.Response:
    return web.json_response(_flight(request).details())


async def _book(request: web.Request) -> web.Response:
    flight = _flight(request)
    bookings = request.app[_BOOKINGS]
    bookings.append(flight.id)
    return web.json_response({"reference": f"SKY-{1000 + len(bookings)}", "flightId": flight.id}, status=201)


async def _hold(request: web.Request) -> web.Response:
    return web.json_response({"held": _flight(request).id}, status=201)


def _flight(request: web.Request) -> Flight:
    if flight := FLIGHTS.get(request.match_info["id"]):
        return flight
    raise web.HTTPNotFound(text="There is no such flight.")
