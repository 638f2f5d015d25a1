"""What to put in a cassette, and what to keep out of it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version

import msgspec

from replay.cassette.records import Json, Started
from replay.cassette.redaction.known import SharedSecrets
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.writer import new_start

SAFE_CANNOT_ATTACH = "--safe needs a browser of its own, so it cannot be used with --attach"


@dataclass(frozen=True, kw_only=True)
class RecordOptions:
    case: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    url: str | None = None  # opened before the agent starts
    prompt: str | None = None  # what the user asks, noted as the first message
    secrets: Sequence[str] = ()  # values to remove, besides those that are found
    metadata_only: bool = False
    keep_screenshots: bool = False  # and the audio and files in prompts
    model_tap: bool = True
    force: bool = False
    safe: bool = False  # block what the page writes
    command: Sequence[str] = ()
    provenance: Mapping[str, Json] = field(default_factory=dict)

    # Copies of these options share it, so what one trial has learnt holds for the next.
    learnt: SharedSecrets = field(default_factory=SharedSecrets, repr=False, compare=False)

    def redactor(self) -> Redactor:
        return Redactor(
            self.secrets,
            os.environ,
            metadata_only=self.metadata_only,
            keep_screenshots=self.keep_screenshots,
            shared=self.learnt,
        )

    def started(self, browser: str = "") -> Started:
        return msgspec.structs.replace(
            new_start(),
            recorder=_version(),
            browser=browser,
            case=self.case,
            tags=dict(self.tags),
            url=self.url,
            command=list(self.command),
            provenance={**self.provenance, **({"safe": True} if self.safe else {})},
        )


@cache
def _version() -> str:
    return version("cdprecorder")
