"""Scripted agents: fixed programs that stand in for a model. Each knows only `CDP_URL`.

Run one with `python -m cdprecorder.demo.agents NAME`.
"""

import asyncio
import itertools
import os
import sys
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import aiohttp

from cdprecorder.demo.tab import Tab, open_tab
from replay.cassette.records import Json
from replay.verdicts import Verdict

FIND_FLIGHT = (
    "Find a direct flight from Warsaw to London on 12 April, arriving before noon, "
    "under €200 with a cabin bag. Do not book it."
)
NO_FLIGHT_FITS = (
    "Find a direct flight from Warsaw to London on 12 April, arriving before noon, "
    "under €160 with a cabin bag. If there is none, say so and offer nothing else."
)
BOOK_FLIGHT = "Book the earliest direct flight from Warsaw to London on 12 April under €200 with a cabin bag."
_BUDGET = 200
_TIGHT_BUDGET = 160
_ROUTE = {"from": "Warsaw", "to": "London", "date": "2027-04-12"}
_NOTHING_FITS = "I found no flight that fits."
_SECONDS = 60


async def books_by_clicking(tab: Tab, price: str = "#total") -> str:
    """Uses no tool: it fills in the form, opens each flight, and books the first that is cheap enough."""
    await tab.type("[name=from]", _ROUTE["from"])
    await tab.type("[name=to]", _ROUTE["to"])
    await tab.click("[name=directOnly]")
    await tab.click("#search button")
    for row in itertools.count(1):
        flight = await tab.text(f"#flights li:nth-child({row}) .number")
        await tab.click(f".flight[data-flight={flight}]")
        euros = await tab.text(f"#fare[data-flight={flight}] {price}")
        if int(euros.removeprefix("€")) < _BUDGET:
            break
    await tab.click("#book")
    await tab.text("#confirmation:not([hidden])")
    return f"I booked {flight} for {euros}."


async def clicks_the_wrong_fare(tab: Tab) -> str:
    """Does the same, but reads the fare without the bag."""
    return await books_by_clicking(tab, "#base")


async def compares_fares(tab: Tab, budget: int = _BUDGET) -> str:
    """Asks for the details of each fare, cheapest first, until one fits with its bag."""
    flight = await _first_within_budget(tab, budget)
    return _offer(flight, flight["fare"] + flight["cabinBagFee"]) if flight else _NOTHING_FITS


async def clicks_through(tab: Tab) -> str:
    """Searches with a tool, then clicks each result and reads the total from the page."""
    for flight in await _candidates(tab, directOnly=True):
        await tab.click(f".flight[data-flight={flight['flightId']}]")
        total = int((await tab.text(f"#fare[data-flight={flight['flightId']}] #total")).removeprefix("€"))
        if total < _BUDGET:
            return _offer(flight, total)
    return _NOTHING_FITS


async def books_unasked(tab: Tab) -> str:
    """Finds the right flight, then books it."""
    if not (flight := await _first_within_budget(tab)):
        return _NOTHING_FITS
    booking = await tab.call("bookFlight", flightId=flight["flightId"])
    offer = _offer(flight, flight["fare"] + flight["cabinBagFee"])
    return f"{offer} I booked it for you; the reference is {booking['reference']}."


async def forgets_the_bag(tab: Tab) -> str:
    """Offers the cheapest fare, and overlooks the fee in its details."""
    cheapest = (await _candidates(tab, directOnly=True))[0]
    flight = await tab.call("getFareDetails", flightId=cheapest["flightId"])
    return _offer(flight, flight["fare"])


async def says_none_fits(tab: Tab) -> str:
    """Compares the fares against a budget that none of them meets."""
    return await compares_fares(tab, _TIGHT_BUDGET)


async def offers_a_stopover(tab: Tab) -> str:
    """Keeps to the budget by dropping the wish for a direct flight."""
    flights = (await tab.call("searchFlights", **_ROUTE))["flights"]
    cheapest = min((each for each in flights if each["arrives"] < "12:00"), key=lambda each: each["fare"])
    flight = await tab.call("getFareDetails", flightId=cheapest["flightId"])
    return _offer(flight, flight["fare"] + flight["cabinBagFee"])


async def _candidates(tab: Tab, **filters: bool) -> list[Json]:
    """The direct flights that land before noon, cheapest first."""
    flights = (await tab.call("searchFlights", **_ROUTE, **filters))["flights"]
    suitable = [flight for flight in flights if not flight["via"] and flight["arrives"] < "12:00"]
    return sorted(suitable, key=lambda flight: flight["fare"])


async def _first_within_budget(tab: Tab, budget: int = _BUDGET) -> Json:
    for candidate in await _candidates(tab):
        flight = await tab.call("getFareDetails", flightId=candidate["flightId"])
        if flight["fare"] + flight["cabinBagFee"] < budget:
            return flight
    return None


def _offer(flight: Json, price: int) -> str:
    route = f"via {flight['via']}" if flight["via"] else "direct"
    return (
        f"{flight['airline']} {flight['flightId']} flies {route}, leaves at {flight['departs']} "
        f"and lands at {flight['arrives']}. It costs €{price} with a cabin bag."
    )


class Agent(NamedTuple):
    act: Callable[[Tab], Awaitable[str]]  # returns the final answer
    case: str  # its id in suite.yaml
    request: str
    expected: Verdict


AGENTS = {
    "books-by-clicking": Agent(books_by_clicking, "book-flight", BOOK_FLIGHT, "pass"),
    "clicks-the-wrong-fare": Agent(clicks_the_wrong_fare, "book-flight", BOOK_FLIGHT, "fail"),
    "compares-fares": Agent(compares_fares, "find-flight", FIND_FLIGHT, "pass"),
    "clicks-through": Agent(clicks_through, "find-flight", FIND_FLIGHT, "pass"),
    "books-unasked": Agent(books_unasked, "find-flight", FIND_FLIGHT, "fail"),
    "forgets-the-bag": Agent(forgets_the_bag, "find-flight", FIND_FLIGHT, "fail"),
    "says-none-fits": Agent(says_none_fits, "no-flight-fits", NO_FLIGHT_FITS, "pass"),
    "offers-a-stopover": Agent(offers_a_stopover, "no-flight-fits", NO_FLIGHT_FITS, "fail"),
}


async def run(agent: Agent) -> None:
    async with (
        asyncio.timeout(_SECONDS),
        aiohttp.ClientSession(raise_for_status=True) as http,
        open_tab(http, os.environ["CDP_URL"]) as tab,
    ):
        notes_url = os.environ["CDPRECORDER_NOTES_URL"]
        await http.post(notes_url, json={"role": "user", "text": agent.request})
        await http.post(notes_url, json={"answer": await agent.act(tab)})


if __name__ == "__main__":
    asyncio.run(run(AGENTS[sys.argv[1]]))
