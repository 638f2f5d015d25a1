"""The one place where secrets are removed."""

from collections import deque
from collections.abc import Iterable, Mapping

from replay.cassette.blocks import MAX_NESTING
from replay.cassette.records import Blob, Gap, Headers, Json, RandomSeeded, Record, SecretRemoved
from replay.cassette.redaction.by_place import ByPlace
from replay.cassette.redaction.by_value import scrub_record
from replay.cassette.redaction.known import KnownSecrets, SharedSecrets
from replay.cassette.redaction.media import remove_media
from replay.cassette.redaction.payloads import without_payloads
from replay.cassette.redaction.pieces import Cut, Pieces, cut_from
from replay.cassette.redaction.search import Search, Secret
from replay.cassette.redaction.variables import custom_headers, is_secret_variable, secrets_in
from replay.text.terminal import well_formed


class Redactor:
    """Serves one cassette. `secrets` are removed however short; `environment` is searched by name."""

    def __init__(
        self,
        secrets: Iterable[str] = (),
        environment: Mapping[str, str] | None = None,
        *,
        metadata_only: bool = False,
        keep_screenshots: bool = False,
        first_placeholder: int = 1,
        shared: SharedSecrets | None = None,
    ) -> None:
        self._metadata_only, self._keep_screenshots = metadata_only, keep_screenshots
        self._known = KnownSecrets(first_placeholder, shared)
        self._by_place = ByPlace(self._known)
        self._hints: deque[tuple[Headers, Json]] = deque()
        environment = environment or {}
        declared = [well_formed(value.strip() or value) for value in secrets]
        found = [well_formed(value) for value in secrets_in(environment)]
        for name, value in sorted(environment.items(), key=lambda item: is_secret_variable(item[0])):
            if name.endswith("_CUSTOM_HEADERS"):
                self.learn(headers=custom_headers(value))
            if value.strip() in (*declared, *found):
                self._known.variables[value.strip()] = name
        for value in declared:
            self._known.declare(value)
        for value in found:
            self._known.seek_in_environment(value)
        self._known.settle(last=False)
        self.everything = self._known.search
        self.newly_learnt: list[Secret] = []
        self._pieces = Pieces()
        self._seeds: list[RandomSeeded] = []
        self.late_cuts: dict[int, list[Cut]] = {}  # by blob, of earlier batches

    def search_for(self, secrets: Iterable[Secret]) -> Search:
        return Search(self._known.placeholder, secrets)

    def learn(self, *, headers: Headers = [], value: Json = None) -> None:  # noqa: B006
        """Learn the secrets in something that is not itself recorded. Any thread may call this."""
        self._hints.append((headers, value))

    def redact(self, batch: list[Record], *, last: bool = False) -> list[Record]:
        """The whole batch is learnt from before any of it is scrubbed."""
        self._known.sources.reading(None)
        while self._hints:
            self._by_place.learn(*self._hints.popleft())
        records: list[Record] = []
        for record in batch:
            if isinstance(record, RandomSeeded):
                self._seeds.append(record)
                continue
            self._known.sources.follow(record)
            if not self._keep_screenshots:
                remove_media(record)
            if not self._by_place.mask(record):
                reason = f"a value was nested more than {MAX_NESTING} deep"
                # What was cut is a placeholder, which unsettles just the checks that read it.
                records.append(Gap(at=record.at, until=record.at, subjects=["bodies"], reason=reason))
            records += without_payloads(record) if self._metadata_only else [record]
        self.newly_learnt += (fresh := self._known.settle(last=last))
        if self.everything:
            for record in records:
                self.scrub(record, self.everything)
        with self._known.sources.unread():
            self._cut_pieces([each for each in records if isinstance(each, Blob)], everywhere=bool(fresh))
        return records

    def scrub(self, record: Record, search: Search) -> bool:
        """In place. Returns whether anything was removed."""
        self._known.sources.reading(record)
        return scrub_record(record, search)

    def take_seeds(self) -> list[Record]:
        """For the end, when every secret is known."""
        seeds, self._seeds = self._seeds, []
        if not seeds or self._metadata_only or self._known.sources.any_from_a_page():
            return []
        for seed in seeds:
            self._by_place.mask(seed)
            scrub_record(seed, self.everything)
        return list(seeds)

    def _cut_pieces(self, blobs: list[Blob], *, everywhere: bool) -> None:
        for blob in blobs:
            self._pieces.add(blob)
        cuts = self._pieces.cuts(self.everything, everywhere=everywhere)
        for blob in blobs:
            cut_from(blob, cuts.pop(blob.number, []))
        for number, earlier in cuts.items():
            self.late_cuts.setdefault(number, []).extend(earlier)

    def take_sources(self, at: float) -> list[Record]:
        """For the placeholders that have been given out since the last time."""
        used, self._known.used_variables = self._known.used_variables, []
        return [SecretRemoved(at=at, placeholder=number, variable=name) for number, name in used]
