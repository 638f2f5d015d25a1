"""The judges that a suite names."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from replay.checks.strict_model import Mistake, Model, Text
from replay.errors import InputError
from replay.judge.settings import MOST_VOTES
from replay.models.providers import split_model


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
