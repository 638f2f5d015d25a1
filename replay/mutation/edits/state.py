"""Keeping the application state that was noted after the run in step with its writes."""

import json
from collections.abc import Callable, Collection

from msgspec.structs import replace

from replay.cassette.records import Json, StateNoted
from replay.mutation.edits.edit import Edit
from replay.mutation.edits.swap import Swap
from replay.mutation.edits.values import in_json

_UNKNOWN = object()


def undo(edit: Edit, values: Collection[str], *, everything: bool) -> None:
    """As if the writes of `values` had not happened."""

    def is_undone(value: Json) -> bool:
        text = json.dumps(value, ensure_ascii=False)
        return not values or any(json.dumps(each, ensure_ascii=False)[1:-1] in text for each in values)

    def undone(before: Json, after: Json) -> Json:
        if before is _UNKNOWN and not values:
            return after
        if isinstance(after, list):
            old = before if isinstance(before, list) else []
            kept = [item for item in after if item in old or not is_undone(item)]
            return old if len(after) <= len(old) and is_undone(after) else kept
        if is_undone(after) or _is_a_count(after):
            return before if before is not _UNKNOWN else after if _is_a_count(after) else None
        return after

    _change(edit, undone, wholly=everything)


def repeat(edit: Edit, change: Callable[[str], str]) -> None:
    """As if the last thing that was added had been added again."""

    def repeated(before: Json, after: Json) -> Json:
        if isinstance(after, list):
            new = [item for item in after if not (isinstance(before, list) and item in before)]
            return [*after, *(in_json(change, item) for item in new[-1:])]
        return (
            after + (after > before) - (after < before)
            if _is_a_count(before) and _is_a_count(after)
            else after
        )

    _change(edit, repeated)


def lose_something(edit: Edit) -> None:
    """As if something that was there before had been deleted."""

    def lessened(before: Json, after: Json) -> Json:
        if not (isinstance(before, list) and isinstance(after, list)):
            return after
        old = next((at for at, item in enumerate(after) if item in before), len(after))
        return after[:old] + after[old + 1 :]

    _change(edit, lessened)


def put(edit: Edit, key: str, value: bool) -> None:
    """As if the flags of this name had been saved so."""
    swap = Swap(json.dumps(not value), json.dumps(value), keys=[key], in_paths=False)
    first_move = edit.original.trial.first_move
    edit.change(
        StateNoted,
        lambda each: each if each.at < first_move else replace(each, value=in_json(swap.in_data, each.value)),
    )


def _is_a_count(value: Json) -> bool:
    return type(value) is int


def _change(edit: Edit, change: Callable[[Json, Json], Json], *, wholly: bool = False) -> None:
    first_move = edit.original.trial.first_move
    earlier = [each.value for each in edit.of_kind(StateNoted) if each.at < first_move]

    def inside(before: Json, after: Json) -> Json:
        if not isinstance(after, dict):
            return change(before, after)
        old = before if isinstance(before, dict) else {}
        return {key: inside(old.get(key, _UNKNOWN), value) for key, value in after.items()}

    def changed(noted: StateNoted) -> StateNoted:
        if noted.at < first_move:
            return noted
        before = earlier[-1] if earlier else _UNKNOWN
        return replace(noted, value=before if wholly and earlier else inside(before, noted.value))

    edit.change(StateNoted, changed)
