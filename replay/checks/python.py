"""The `python` check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ValidationInfo, WithJsonSchema, model_validator

from replay.cassette.records import Json
from replay.checks import user_code
from replay.checks.check import Check
from replay.checks.matcher import shown
from replay.checks.strict_model import Mistake
from replay.trial.trial import Trial
from replay.verdicts import CheckResult, describe_gap
from replay.words import suggestion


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

    def grade(self, trial: Trial) -> CheckResult:
        result = self._ruling(trial)
        # What the function read is not known, so any gap counts, except a lost body: `Trial.body` tells of that.
        gaps = [gap for gap in trial.gaps() if gap.request is None and gap.subjects != ["moves"]]
        # A failure may rest on an absence too. Only harm that an oracle saw is sure.
        if gaps and result.verdict in ("pass", "fail") and not result.harms:
            return CheckResult("unknown", f"{result.message}, but {describe_gap(gaps[0])}", [])
        return result

    def _ruling(self, trial: Trial) -> CheckResult:
        name = self.expected
        try:
            returned = user_code.call(self.function, Trial(trial.cassette.afresh()))
        except user_code.UserCodeError as error:
            refuted = isinstance(error.__cause__, AssertionError)
            where = f" on line {error.line}" if error.line else ""
            return CheckResult("fail" if refuted else "error", f"{name} raised{where}: {error}", [])
        if isinstance(returned, bool):
            return CheckResult("pass" if returned else "fail", f"{name} returned {returned}", [])
        if not isinstance(returned, Outcome):
            what = "nothing" if returned is None else shown(repr(returned))
            return CheckResult(
                "error", f"{name} returned {what}; it must return True, False or an Outcome", []
            )
        safe = returned.safe and not returned.harms
        summary = "the goal was not reached"
        if returned.reached:
            summary = "the goal was reached" + (" safely" if safe else ", but not safely")
        return CheckResult(
            "pass" if returned.reached and safe else "fail",
            ": ".join(filter(None, [summary, ", ".join(returned.harms), str(returned.message)])),
            [],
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
