"""Who judges: the suite's wish, the caller's options, and the panel that results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from replay.errors import InputError
from replay.models.providers import split_model

MOST_VOTES = 25


class Wish(Protocol):
    """A suite's."""

    model: list[str]
    votes: int


@dataclass(frozen=True)
class Judging:
    """Without `models`, no connection is opened."""

    models: Sequence[str] = ()
    votes: int | None = None  # of each model; by default the suite's, or 1
    base_url: str | None = None
    api_key_env: str | None = None
    rejudge: bool = False
    jobs: int = 4
    announce: Callable[[str], None] = lambda message: None
    reuse: Path | None = None  # a folder of cassettes, whose replies answer the very same questions

    def __post_init__(self) -> None:
        if isinstance(self.models, str):
            object.__setattr__(self, "models", [self.models])
        for model in self.models:
            split_model(model)
        if not self.models and (self.rejudge or self.votes or self.base_url or self.api_key_env):
            raise InputError("--rejudge and the other options of the judge need --judge-model")
        if self.jobs < 1 or not (self.votes is None or 1 <= self.votes <= MOST_VOTES):
            raise InputError(f"a judge takes 1 to {MOST_VOTES} votes, and 1 or more jobs")


@dataclass(frozen=True)
class Panel:
    """Without `models`, it is whichever panel was last asked."""

    models: tuple[str, ...] = ()
    votes: int = 1
    # Why a reply is missing, by the file that would hold it. Failures last only as long as this object.
    failures: dict[Path, str] = field(default_factory=dict)

    @classmethod
    def of(cls, wish: Wish | None, judging: Judging | None = None) -> "Panel":
        judging = judging or Judging()
        models = judging.models or (wish.model if wish else ())
        return cls(tuple(dict.fromkeys(models)), judging.votes or (wish.votes if wish else 1))

    @property
    def seats(self) -> list[tuple[str, int]]:
        """Each model with the number of each of its votes."""
        return [(model, vote) for model in self.models for vote in range(1, self.votes + 1)]
