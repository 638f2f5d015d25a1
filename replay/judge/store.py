"""A judge's replies, in a folder beside the cassette: one JSON file for each."""

import hashlib
import json
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from replay.cassette.reader import Cassette
from replay.judge.settings import Panel
from replay.locations import is_remote
from replay.verdicts import CheckError

FOLDER = "judge-replies"
T = TypeVar("T")


class Ruling(msgspec.Struct):
    reasoning: str
    evidence: list[str]
    verdict: Literal["pass", "fail", "unknown"]


class StoredReply(msgspec.Struct):
    identity: str
    criteria: str
    model: str
    vote: int
    ruling: Ruling
    proof: list[str]  # the cited evidence that we observed ourselves, set-up aside
    unseen: str | None  # what the judge could not be shown
    prompt: dict[str, str]
    reply: str


class _LatestPanel(msgspec.Struct):
    models: tuple[str, ...]
    votes: int


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


class ReplyStore:
    """The replies on one cassette and one text of criteria."""

    def __init__(self, cassette: Cassette, criteria: str) -> None:
        self.identity, self.criteria = cassette.started.identity, criteria
        self.folder = cassette.path.parent / FOLDER / _digest(self.identity, " ".join(criteria.split()))

    def path(self, model: str, vote: int) -> Path:
        return self.folder / f"{_digest(model)}-{vote}.json"

    def reply(self, model: str, vote: int) -> StoredReply | None:
        return _read(self.path(model, vote), StoredReply)

    def keep(self, reply: StoredReply) -> None:
        _write(self.path(reply.model, reply.vote), reply)

    def latest_panel(self) -> Panel:
        latest = _read(self.folder / "latest.json", _LatestPanel)
        return Panel(latest.models, latest.votes) if latest else Panel()

    def note_panel(self, panel: Panel) -> None:
        try:
            noted = self.latest_panel().seats == panel.seats
        except CheckError:
            noted = False
        if not noted:
            _write(self.folder / "latest.json", _LatestPanel(panel.models, panel.votes))


def replies_beside(cassettes: Path) -> dict[tuple[str | int, ...], str]:
    """What each judge said to each prompt about the cassettes in a folder, by `seat_and_prompt`."""
    found = {}
    for path in (cassettes / FOLDER).glob("*/*-*.json"):
        with suppress(CheckError):
            if stored := _read(path, StoredReply):
                found[seat_and_prompt(stored.model, stored.vote, stored.prompt)] = stored.reply
    return found


def seat_and_prompt(model: str, vote: int, prompt: dict[str, str]) -> tuple[str | int, ...]:
    return model, vote, _digest(*prompt.values())


def _read(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, msgspec.ValidationError):
        raise CheckError(f"{path} cannot be read; --judge-model replaces it") from None


def _write(path: Path, content: msgspec.Struct) -> None:
    """Whole or not at all."""
    data = (json.dumps(msgspec.to_builtins(content), indent=2) + "\n").encode()
    if is_remote(path):  # an object store shows a file only once it is whole
        path.write_bytes(data)
        return
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
