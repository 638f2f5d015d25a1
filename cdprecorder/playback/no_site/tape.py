"""The recorded turns of all documents, as the tree that `timers.js` follows."""

from typing import Any

from replay.cassette.records import Turn, TurnsTaken
from replay.trial.steps import end_of
from replay.trial.trial import Trial

NEVER = 1e12


def tape_of(trial: Trial) -> list[dict[str, Any]]:
    """`asked` has the places of the turns that one asked for. The first entry has those that none did."""
    turns: dict[tuple[int, int], tuple[int, Turn]] = {}
    batches = trial.records(TurnsTaken)
    for order, (document, turn) in enumerate(
        (each.document, turn) for each in batches for turn in each.turns
    ):
        turns[document, turn.number] = order, turn
    last_step = max(map(end_of, trial.steps), default=0)
    tape: list[dict[str, Any]] = [{"asked": []}]
    places: dict[tuple[int, int], int] = {}
    for (document, number), (order, turn) in sorted(turns.items()):
        if (parent := places.get((document, turn.parent)) if turn.parent else 0) is None:
            continue
        places[document, number] = len(tape)
        tape[parent]["asked"].append(len(tape))
        # Of one that was last heard of before that, the end may have gone with its document.
        is_left = turn.state == "waiting" and turn.at >= last_step
        tape.append(
            {
                "key": turn.key,
                "at": NEVER if is_left else turn.at,
                "order": order,
                "ran": turn.state == "ran",
                "readings": [turn.dates, turn.performance],
                "asked": [],
            }
        )
    return tape
