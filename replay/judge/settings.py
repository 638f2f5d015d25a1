"""Who judges: the suite's wish, the caller's options, and the panel that results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from replay.checks.strict_model import Mistake, Model, Text
from replay.errors import InputError
from replay.models.providers import split_model

MOST_VOTES = 25


def _known_model(model: str) -> str:
    try:
        split_model(model)
    except InputError as error:
        raise Mistake(str(error)) from None
    return model


class SuiteJudge(Model):
    """Whose stored replies count. A suite cannot start a request, or say where a key is sent."""

    model: Annotated[
        list[Annotated[Text, AfterValidator(_known_model)]],
        Field(min_length=1),
        BeforeValidator(
            lambda given: [given] if isinstance(given, str) else given, json_schema_input_type=str | list[str]
        ),
    ]
    votes: int = Field(1, ge=1, le=MOST_VOTES)


JudgeSetting = Annotated[
    SuiteJudge,
    BeforeValidator(
        lambda given: {"model": given} if isinstance(given, str | list) else given,
        json_schema_input_type=str | list[str] | SuiteJudge,
    ),
]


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
    def of(cls, wish: SuiteJudge | None, judging: Judging | None = None) -> "Panel":
        judging = judging or Judging()
        models = judging.models or (wish.model if wish else ())
        return cls(tuple(dict.fromkeys(models)), judging.votes or (wish.votes if wish else 1))

    @property
    def seats(self) -> list[tuple[str, int]]:
        """Each model with the number of each of its votes."""
        return [(model, vote) for model in self.models for vote in range(1, self.votes + 1)]
