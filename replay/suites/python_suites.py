"""Suites written in Python: a file with a function marked `@eval_suite`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

from pydantic import ValidationError

from replay.checks import user_code
from replay.suites.errors import SuiteError, first_mistake
from replay.suites.model import Suite
from replay.text.words import suggestion

F = TypeVar("F", bound=Callable[[], Any])
_MARK = "is_eval_suite"


@overload
def eval_suite(function: F) -> F: ...
@overload
def eval_suite() -> Callable[[F], F]: ...
def eval_suite(function: Any = None) -> Any:
    """Mark a function, sync or async, that takes no arguments and returns a `Suite`."""
    if function is None:
        return eval_suite
    setattr(function, _MARK, True)
    return function


def load_python_suite(file: Path, name: str | None) -> Suite:
    try:
        members = vars(user_code.load_module(file))
        marked = [key for key, member in members.items() if getattr(member, _MARK, None) is True]
        name = _chosen(file, name, marked)
        suite = user_code.call(members[name])
    except OSError as error:
        raise SuiteError(file, None, f"cannot read it: {error.strerror}") from None
    except user_code.UserCodeError as error:
        if isinstance(error.__cause__, ValidationError):
            field, message = first_mistake(error.__cause__)
            raise SuiteError(file, error.line, message, (error.__cause__.title, *field)) from None
        raise SuiteError(file, error.line, str(error)) from None
    if not isinstance(suite, Suite):
        raise SuiteError(file, None, f"{name} must return a Suite, not {type(suite).__name__}")
    return suite


def _chosen(file: Path, name: str | None, marked: list[str]) -> str:
    if not marked:
        raise SuiteError(file, None, "no function in it is marked @cdprecorder.eval_suite")
    if name is None and marked[1:]:
        choices = " or ".join(f"{file.name}:{each}" for each in marked)
        raise SuiteError(file, None, f"it has {len(marked)} suites; choose {choices}")
    if name is not None and name not in marked:
        raise SuiteError(file, None, f"it has no suite {name!r}; {suggestion(name, marked)}")
    return name or marked[0]
