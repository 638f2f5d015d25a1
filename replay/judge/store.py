"""A judge's replies, in a folder beside the cassette: one JSON file for each.

A pack holds those that its members had. Later ones go beside the pack, and are read first.
"""

import hashlib
import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import msgspec

from replay.cassette.member import Member
from replay.cassette.reader import Cassette
from replay.cassette.records import Json
from replay.errors import CassetteError
from replay.files.locations import find_cassettes, in_pack, is_remote, open_pack
from replay.judge.settings import Panel
from replay.trial.trial import Trial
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
        self._cassette = cassette.path
        self.folder = _replies_folder(cassette.path) / _digest(self.identity, " ".join(criteria.split()))

    def _stored(self, path: Path) -> bytes | None:
        data = _bytes_of(path)
        if data is None and (member := _member_at(self._cassette)):
            return member.ruling(f"{self.folder.name}/{path.name}")
        return data

    def path(self, model: str, vote: int) -> Path:
        return self.folder / f"{_digest(model)}-{vote}.json"

    def reply(self, model: str, vote: int) -> StoredReply | None:
        return _read(self.path(model, vote), StoredReply, self._stored)

    def keep(self, reply: StoredReply) -> None:
        _write(self.path(reply.model, reply.vote), reply)

    def latest_panel(self) -> Panel:
        latest = _read(self.folder / "latest.json", _LatestPanel, self._stored)
        return Panel(latest.models, latest.votes) if latest else Panel()

    def note_panel(self, panel: Panel) -> None:
        try:
            noted = self.latest_panel().seats == panel.seats
        except CheckError:
            noted = False
        if not noted:
            _write(self.folder / "latest.json", _LatestPanel(panel.models, panel.votes))


class Question(NamedTuple):
    open_trial: Callable[[], Trial]  # one for all the questions on a trial
    store: ReplyStore
    model: str
    vote: int


class _Subject(msgspec.Struct):
    identity: str


class Rulings:
    """The files that go with a cassette when it moves. Each folder of replies is searched once."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, dict[str, list[Path]]] = {}

    def on(self, copies: Iterable[Path]) -> dict[str, bytes]:
        """By their paths in the folder of replies."""
        packed: dict[str, bytes] = {}
        beside: dict[str, bytes] = {}
        for path in copies:
            if member := _member_at(path):
                packed |= {name: member.ruling(name) or b"" for name in member.ruling_names}
            beside |= {
                f"{file.parent.name}/{file.name}": file.read_bytes() for file in self._files(path, path)
            }
        return packed | beside

    def edit(self, cassette: Path, change: Callable[[Json], Json], *, beside: Path) -> None:
        """Those that are stored beside a cassette or a pack."""
        for file in self._files(cassette, beside):
            with suppress(ValueError):
                _write(file, change(json.loads(file.read_bytes())))

    def _files(self, cassette: Path, beside: Path) -> list[Path]:
        folder = _replies_folder(beside)
        if folder not in self._by_folder:
            self._by_folder[folder] = _by_identity(folder)
        files = self._by_folder[folder]
        return files.get(Cassette.open(cassette).started.identity, []) if files else []


def _by_identity(folder: Path) -> dict[str, list[Path]]:
    sittings = defaultdict(list)
    for file in sorted(folder.glob("*/*.json")):
        sittings[file.parent].append(file)
    found: dict[str, list[Path]] = defaultdict(list)
    for files in sittings.values():
        for file in files:
            with suppress(CheckError):  # `latest.json` names no cassette
                if subject := _read(file, _Subject):
                    found[subject.identity] += files
                    break
    return found


def _replies_folder(cassette: Path) -> Path:
    return (inside.pack if (inside := in_pack(cassette)) else cassette).parent / FOLDER


def _member_at(path: Path) -> Member | None:
    return Member(path, open_pack(inside.pack), inside.name) if (inside := in_pack(path)) else None


def replies_beside(cassettes: Path) -> dict[tuple[str | int, ...], str]:
    """What each judge said to each prompt about the cassettes in a folder or a pack, by `seat_and_prompt`."""
    files: list[bytes | None] = []
    if in_pack(cassettes):
        rulings = Rulings()
        for member in find_cassettes([cassettes]):
            with suppress(CassetteError, OSError):
                files += rulings.on([member]).values()
    else:
        for path in (cassettes / FOLDER).glob("*/*-*.json"):
            with suppress(OSError):
                files.append(path.read_bytes())
    found = {}
    for data in filter(None, files):
        with suppress(ValueError):
            stored = msgspec.convert(json.loads(data), StoredReply)
            found[seat_and_prompt(stored.model, stored.vote, stored.prompt)] = stored.reply
    return found


def seat_and_prompt(model: str, vote: int, prompt: dict[str, str]) -> tuple[str | int, ...]:
    return model, vote, _digest(*prompt.values())


def _bytes_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _read(path: Path, kind: type[T], fetch: Callable[[Path], bytes | None] = _bytes_of) -> T | None:
    try:
        return None if (data := fetch(path)) is None else msgspec.convert(json.loads(data), kind)
    except (OSError, ValueError, CassetteError):
        raise CheckError(f"{path} cannot be read; --judge-model replaces it") from None


def _write(path: Path, content: msgspec.Struct | Json) -> None:
    """Whole or not at all."""
    data = (json.dumps(msgspec.to_builtins(content), indent=2) + "\n").encode()
    if is_remote(path):  # an object store shows a file only once it is whole
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)  # a pack may hold all the others
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
