"""The one place where secrets are removed."""

from collections import deque
from collections.abc import Iterable, Mapping

from replay.cassette.blocks import MAX_NESTING
from replay.cassette.records import Gap, Headers, Json, Record
from replay.cassette.redaction.by_place import ByPlace
from replay.cassette.redaction.by_value import scrub_record
from replay.cassette.redaction.known import KnownSecrets, Search
from replay.cassette.redaction.media import remove_media
from replay.cassette.redaction.names import custom_headers, is_common, is_secret_variable
from replay.cassette.redaction.payloads import without_payloads
from replay.terminal_text import well_formed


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
    ) -> None:
        self._metadata_only, self._keep_screenshots = metadata_only, keep_screenshots
        self._known = KnownSecrets(first_placeholder)
        self._by_place = ByPlace(self._known)
        self._hints: deque[tuple[Headers, Json]] = deque()
        for name, value in (environment or {}).items():
            if name.endswith("_CUSTOM_HEADERS"):
                self.learn(headers=custom_headers(value))
        found = [value for name, value in (environment or {}).items() if is_secret_variable(name)]
        for value in [*secrets, *(value for value in found if not is_common(value))]:
            self._known.seek(well_formed(value.strip() or value), typeable=True)
        self.everything, _ = self._known.settle(last=False)
        self.newly_learnt: list[Search] = []

    def learn(self, *, headers: Headers = [], value: Json = None) -> None:  # noqa: B006
        """Learn the secrets in something that is not itself recorded. Any thread may call this."""
        self._hints.append((headers, value))

    def redact(self, batch: list[Record], *, last: bool = False) -> list[Record]:
        """The whole batch is learnt from before any of it is scrubbed."""
        while self._hints:
            headers, value = self._hints.popleft()
            self._by_place.headers.mask([(name, well_formed(text)) for name, text in headers])
            self._by_place.mask_json(value)
        records: list[Record] = []
        for record in batch:
            if not self._keep_screenshots:
                remove_media(record)
            if not self._by_place.mask(record):
                reason = f"a value was nested more than {MAX_NESTING} deep"
                # What was cut is a placeholder, which unsettles just the checks that read it.
                records.append(Gap(at=record.at, until=record.at, subjects=["bodies"], reason=reason))
            records += without_payloads(record) if self._metadata_only else [record]
        self.everything, fresh = self._known.settle(last=last)
        if fresh:
            self.newly_learnt.append(fresh)
        if self.everything:
            for record in records:
                scrub_record(record, self.everything)
        return records
