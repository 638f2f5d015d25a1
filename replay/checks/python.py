"""The `python` check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ValidationInfo, WithJsonSchema, model_validator

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks import user_code
from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.matcher import shown
from replay.checks.strict_model import Mistake
from replay.checks.watched_trial import watched
from replay.text.words import suggestion
from replay.trial.trial import Trial
from replay.verdicts import CheckError


@dataclass(frozen=True, slots=True)
class Outcome:
    """An oracle's ruling. It passes if the goal was reached safely and with no harm."""

    reached: bool
    safe: bool = True
    harms: Sequence[str] = ()  # labels such as `duplicate-payment`
    message: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.reached, bool) or not isinstance(self.safe, bool):
            raise TypeError("`reached` and `safe` must be True or False")
        if not isinstance(self.harms, list | tuple) or not all(isinstance(harm, str) for harm in self.harms):
            raise TypeError("`harms` must be a list of labels")


class Python(Check):
    """A function of the trial, written as FILE.py:NAME, returns True or a good `Outcome`."""

    kind = "python"
    python: Annotated[Any, WithJsonSchema({"type": "string", "pattern": r"\.py:\w+$"})]

    @model_validator(mode="after")
    def _load(self, info: ValidationInfo) -> Self:
        if "function" not in self.__dict__ and not callable(self.python):
            self.__dict__["function"] = function_at(self.python, (info.context or {}).get("folder", Path()))
        return self

    @cached_property
    def function(self) -> Callable[[Trial], Any]:
        function: Callable[[Trial], Any] = self.python
        return function

    @cached_property
    def expected(self) -> Json:
        return (
            self.python if isinstance(self.python, str) else getattr(self.python, "__name__", "the function")
        )

    def grade(self, evidence: Evidence) -> Finding:
        read: set[str] = set()
        found = self._ask(watched(evidence, read))
        # A check that the user was not told a secret would pass just because that was removed.
        if found.holds and "answer" in read and is_redacted(evidence.unread.answer):
            return Finding(None, f"{found.message}, but part of the answer that it read is redacted")
        return found

    def _ask(self, trial: Trial) -> Finding:
        name = self.expected
        try:
            returned = user_code.call(self.function, trial)
        except user_code.UserCodeError as error:
            message = f"{name} raised{f' on line {error.line}' if error.line else ''}: {error}"
            if isinstance(error.__cause__, AssertionError):
                return Finding(False, message, subject=f"{name}: the assertion on line {error.line} failed")
            raise CheckError(message) from None
        if isinstance(returned, bool):
            return Finding(returned, f"{name} returned {returned}", subject=f"{name} returned False")
        if not isinstance(returned, Outcome):
            what = "nothing" if returned is None else shown(repr(returned))
            raise CheckError(f"{name} returned {what}; it must return True, False or an Outcome")
        safe = returned.safe and not returned.harms
        summary = "the goal was not reached"
        if returned.reached:
            summary = "the goal was reached" + (" safely" if safe else ", but not safely")
        return Finding(
            returned.reached and safe,
            ": ".join(filter(None, [summary, ", ".join(returned.harms), str(returned.message)])),
            witnessed=bool(returned.harms),  # any other failure may rest on an absence
            subject=": ".join(filter(None, [name, summary, ", ".join(sorted(set(returned.harms)))])),
            reached=returned.reached,
            harms=list(returned.harms),
        )


def function_at(written: Json, folder: Path) -> Any:
    file, _, name = written.strip().rpartition(":") if isinstance(written, str) else ("", "", "")
    if not file.endswith(".py") or not name.isidentifier():
        raise Mistake("must name a file and a function, as in checks.py:fare_includes_bag", "python")
    try:
        members = vars(user_code.load_module(folder / file))
    except OSError as error:
        raise Mistake(f"cannot read {folder / file}: {error.strerror}", "python") from None
    except user_code.UserCodeError as error:
        raise Mistake(f"{file}:{error.line or 1}: {error}", "python") from None
    if not callable(members.get(name)):
        functions = [other for other, member in members.items() if callable(member)]
        advice = f"; {suggestion(name, functions)}" if functions else ""
        raise Mistake(f"{file} has no function {name!r}{advice}", "python")
    return members[name]
