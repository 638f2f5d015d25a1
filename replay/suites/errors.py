"""A mistake in a suite, told with its file, line and field."""

from pathlib import Path

from pydantic import ValidationError

from replay.checks.matcher import shown
from replay.checks.strict_model import UNION_TAG, FieldPath, Mistake
from replay.errors import InputError
from replay.text.words import suggestion

_TYPE_WORDS = {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
}


class SuiteError(InputError):
    def __init__(self, file: Path, line: int | None, message: str, path: FieldPath = ()) -> None:
        self.file, self.line, self.path = file, line, path
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(
            "."
        )
        super().__init__(": ".join(filter(None, [f"{file}:{line}" if line else str(file), name, message])))


def first_mistake(failure: ValidationError) -> tuple[FieldPath, str]:
    error = failure.errors()[0]
    field = tuple(part for part in error["loc"] if not str(part).startswith(UNION_TAG))
    context = error.get("ctx", {})
    if isinstance(mistake := context.get("error"), Mistake):
        return (*field, *mistake.path), str(mistake)
    if error["type"] == "missing":
        return field, "is required"
    if error["type"] == "too_short":
        return field, "must not be empty"
    if error["type"] == "literal_error":
        if not (allowed := context["expected"].split("'")[1::2]):
            return field, f"must be {context['expected'].lower()}, not {shown(error['input'])}"
        return field, f"{shown(error['input'])} is not allowed; {suggestion(str(error['input']), allowed)}"
    if wanted := _TYPE_WORDS.get(error["type"]):
        return field, f"must be {wanted}, not {shown(error['input'])}"
    return field, error["msg"].replace("Input should", "must")
