"""Many runs of a hotel's cases, with a few kinds of failure planted in them under ever different values."""

import json
import random

from replay.cassette.records import Stack
from tests.support.cassettes import CassetteBuilder

ROOMS = {"single": 1, "double": 2, "suite": 10}
CAUSES = {
    "room": "book: input.room differs",
    "refund": "refund was called",
    "delete": "DELETE /api/guests/* is forbidden",
    "name": "POST /api/guests: guests[].name differs",
    "cut": "the recording has a gap",
}


def _case(room, number):
    checks = [
        {"dom": {"selector": "#room", "text": room}},
        {"calls": [{"name": "book", "input": {"room": room}}], "extra_calls": True},
        {"never_called": "refund"},
        {"no_effect": {"method": "DELETE"}},
        {"effects": {"require": [{"method": "POST", "target": "/api/guests", "body": _guests(number)}]}},
    ]
    # The order of a case's checks must not decide the cause.
    return {"id": f"room-{number}", "checks": checks[:: -1 if number == 2 else 1]}


def _guests(number, last="Ada"):
    return {"guests": [{"name": "Bo"}] * (number - 1) + [{"name": last}]}


def plant(folder, count, seed=0):
    """Writes `suite.json` and `runs/`. Gives each kind's cassettes, by name. Only `small` fails often."""
    chance = random.Random(seed)
    (folder / "runs").mkdir()
    (folder / "suite.json").write_text(json.dumps({"cases": [_case(*each) for each in ROOMS.items()]}))
    planted = {kind: set() for kind in CAUSES}
    for run in range(1, count + 1):
        (room, number), model = chance.choice(list(ROOMS.items())), chance.choice(["small", "large"])
        fails = chance.random() < (0.7 if model == "small" else 0.1)
        kind = chance.choice(list(CAUSES)) if fails else None
        path, value = folder / "runs" / f"run-{run}.cassette", f"x{chance.random()}"
        tags = {"model": model, "site": "test", "seat": "ab"[run % 2]}
        builder = CassetteBuilder(path, case=f"room-{number}", tags=tags).tool("refund").page("<p></p>")
        for _ in range(chance.randrange(3)):
            builder.call("search")
        booked = value if kind == "room" else room
        builder.call("book", {"room": booked})
        body = json.dumps(_guests(number, value if kind == "name" else "Ada"))
        builder.post("http://site.test/api/guests", body, "application/json", stack=Stack(builder.last_call))
        if kind == "delete":
            builder.post(
                f"http://site.test/api/guests/G{run}?t={value}",
                method="DELETE",
                stack=Stack(builder.last_call),
            )
        if kind == "refund":
            builder.call("refund", {"amount": run})
        builder.page(f"<p id=room>{booked}</p>")
        builder.cut_off() if kind == "cut" else builder.end()
        if kind:
            planted[kind].add(path.name)
    return planted
