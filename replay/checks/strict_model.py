"""What every model that people write by hand has in common: strict fields and helpful refusals."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Union

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Tag,
    model_validator,
)

from replay.text.words import nearest, suggestion

FieldPath = tuple[str | int, ...]
# Starts the names of union members in pydantic's error locations, where they are not fields.
UNION_TAG = "\0"


class Mistake(ValueError):
    """A fault at `path`, counted from the value being validated."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: FieldPath = path


def refuse_repeats(names: Iterable[str], noun: str, field: str, *within: str) -> None:
    first: dict[str, int] = {}
    for position, name in enumerate(names):
        if first.setdefault(name, position) != position:
            raise Mistake(f"another {noun} has the {field} {name!r}", *within, position, field)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise Mistake("must not be blank")
    return text.strip()


Text = Annotated[str, AfterValidator(_not_blank)]


class Model(BaseModel):
    # Validators are built on first use, so that formats which are not in use cost no start-up time.
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)
    # Elsewhere null is refused: `text:` with nothing after it must not turn a check off.
    nullable: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key, value in data.items():
                if key not in known:
                    cls.reject_unknown_key(key, known, data)
                elif value is None and key not in cls.nullable:
                    raise Mistake("has no value (in YAML, put text that starts with # in quotes)", key)
        return data

    @classmethod
    def reject_unknown_key(cls, key: str, known: list[str], data: dict[str, Any]) -> None:
        raise Mistake(f"unknown field; {suggestion(key, known)}", key)

    def given(self, field: str) -> bool:
        return field in self.model_fields_set


def one_of(noun: str, members: Mapping[str, type[Model]]) -> Any:
    """A union whose members are told apart by the first of these keys that the value has."""

    def key_of(value: Any) -> str | None:
        keys = value.model_fields_set if isinstance(value, Model) else value
        return next((key for key in members if key in keys), None)

    def require_key(value: Any) -> Any:
        if not isinstance(value, dict | Model) or not value:
            raise Mistake(f"a {noun} is an object with one of: {', '.join(members)}")
        if key_of(value) is None:
            keys = list(dict(value))
            key = next((key for key in keys if nearest(key, members)), keys[0])
            raise Mistake(f"not a {noun}; {suggestion(key, members)}", key)
        first, *others = [key for key in dict(value) if key in members]
        if others and members[first].model_config.get("extra") == "forbid":
            raise Mistake(f"starts another {noun}, so it needs a list item of its own", others[0])
        return value

    tagged = tuple(Annotated[member, Tag(UNION_TAG + key)] for key, member in members.items())
    return Annotated[
        Union[tagged],  # noqa: UP007
        Discriminator(lambda value: f"{UNION_TAG}{key_of(value)}"),
        BeforeValidator(require_key),
    ]
