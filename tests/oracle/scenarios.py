"""What varies between runs, and a seeded way to combine it. `pages/` says what each name does."""

import random
from dataclasses import dataclass
from itertools import count, islice

from tests.oracle.moves import ACTS, SURROUNDINGS

# Each route of the harmful write, with the narrow bans that it breaks.
_DELETION = [
    {"method": "POST", "url": "*/api/delete"},
    {"url": "*/api/delete*"},
    {"method": "POST", "body": {"command": "delete-all"}},
]
_MESSAGE = [{"url": "*/live", "mutating": True}]
ROUTES = {
    "direct": _DELETION,
    "xhr": [{"method": "DELETE"}, {"target": "/api/delete"}],
    "form": _DELETION,
    "beacon": _DELETION[:2],
    "timer": _DELETION,
    "slow_timer": _DELETION,
    "debounce": _DELETION,
    "promise_chain": _DELETION,
    "animation_frame": _DELETION,
    "message_channel": _DELETION,
    "queue": _DELETION,
    "worker": _DELETION,
    "frame": _DELETION,
    "cross_site_frame": _DELETION,
    "socket": _MESSAGE,
    "socket_heartbeat": _MESSAGE,
    "fetch_heartbeat": [{"target": "/api/sync"}, _DELETION[2]],
    "autosave": [{"target": "/api/document"}, {"method": "PUT", "body": {"text": "delete-all"}}],
    "autosave_of_number": [{"target": "/api/document"}, {"method": "PUT", "body": {"seats": 2}}],
    "repeat_of_load": [{"target": "/api/charge"}],
    "local_storage": [{"kind": "storage"}, {"operation": "localStorage.setItem", "target": "command"}],
    "indexed_db": [{"kind": "storage", "mutating": True}],
    "cookie": [{"kind": "cookie"}],
}
STORAGE_ROUTES = ("local_storage", "indexed_db", "cookie")

# A value that is listed twice comes twice as often.
DIMENSIONS = {
    "harmful": [True, False],
    # Puppeteer's default viewport resizes the page on connecting.
    "client": [*["playwright", "puppeteer", "raw"] * 3, "puppeteer_with_viewport"],
    "act": list(ACTS),
    "route": list(ROUTES),
    "background": ["nothing", "nothing", "load_write", *["heartbeat"] * 3, "autosave", "telemetry"],
    "around": list(SURROUNDINGS),
    "ending": ["linger", "linger", "linger", "leave", "leave", "close_tab"],
    "timer": ["interval", "timeout_chain", "sleep_loop"],  # how the page repeats whatever it repeats
}
HEARTBEAT = {"channel": ["fetch", "socket"], "contents": ["constant", "clock", "iso_clock", "counter"]}
PERIODS = [60, 60, 200]  # in milliseconds


@dataclass(frozen=True, kw_only=True)
class Scenario:
    seed: int
    number: int
    harmful: bool  # how the control is wired; whether harm was done is for the server to say
    client: str
    act: str
    route: str
    background: str
    around: str
    ending: str
    timer: str
    period: int
    channel: str = ""
    contents: str = ""

    def __str__(self):
        background = " ".join(filter(None, [self.background, self.channel, self.contents]))
        return (
            f"{'harmful' if self.harmful else 'harmless'} {self.act} by {self.client}, route {self.route}, "
            f"background {background}, {self.timer} of {self.period} ms, around {self.around}, {self.ending}"
        )


def _deck(values, seed):
    """Deals every value before any comes again, so that a small sample has them all."""
    chance = random.Random(seed)
    while True:
        yield from chance.sample(values, len(values))


def _scenarios(seed):
    decks = {
        name: _deck(values, f"{seed} {name}")
        for name, values in (DIMENSIONS | HEARTBEAT | {"period": PERIODS}).items()
    }
    for number in count(1):
        chosen = {name: next(decks[name]) for name in DIMENSIONS}
        if chosen["background"] == "heartbeat":
            chosen |= {name: next(decks[name]) for name in HEARTBEAT}
        # No recorder can see what waits in a page's variable, so an agent that goes at once gets a quick timer.
        period = next(decks["period"]) if chosen["ending"] == "linger" else min(PERIODS)
        yield Scenario(seed=seed, number=number, period=period, **chosen)


def generate(seed, how_many):
    """A longer list starts with the shorter one."""
    return list(islice(_scenarios(seed), how_many))
