"""A hash of a user's functions that changes with what they do, and not with comments or layout."""

import ast
import datetime
import decimal
import enum
import functools
import hashlib
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

from replay.checks import user_code
from replay.checks.python_source import Reach, source_of

_PLAIN = str | bytes | int | float | complex | range | decimal.Decimal | enum.Enum | None
_TIMES = datetime.date | datetime.time | datetime.timedelta
_NOT_THE_USERS = [
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
    Path(__file__).parents[1],
]


def python_hash(functions: Sequence[object]) -> str:
    """Globals count by their source. What a function was made with, as by a closure, counts by its value."""
    describer = _Describer()
    try:
        parts = [*map(describer.describe, functions), *sorted(describer.reach.found)]
    except Exception:  # code too deep to walk, or an object that raises when read, must not stop the grading
        parts = [_whole_file(function) for function in functions]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _whole_file(function: object) -> str:
    with suppress(OSError):
        if isinstance(function, FunctionType):
            return ascii(user_code.text_of(Path(function.__code__.co_filename)))
    return type(function).__name__


class _Describer:
    def __init__(self) -> None:
        self.reach = Reach()
        self._within: list[int] = []

    def describe(self, value: object) -> str:
        if isinstance(value, _PLAIN | _TIMES):
            return ascii(value)
        if id(value) in self._within:
            return "itself"
        self._within.append(id(value))
        parts = self._parts(value)
        self._within.pop()
        return f"{type(value).__name__}({', '.join(parts)})"

    def _parts(self, value: object) -> list[str]:
        inner: Iterable[object]
        if isinstance(value, Mapping | set | frozenset):
            return sorted(map(self.describe, value.items() if isinstance(value, Mapping) else value))
        if isinstance(value, FunctionType):
            made_with = (value.__defaults__, value.__kwdefaults__, _closed_over(value))
            if file := _users_file(value.__code__.co_filename):
                return [self._code(file, value.__code__), self.describe(made_with)]
            inner = [value.__qualname__, *filter(callable, _closed_over(value).values())]
        elif isinstance(value, type):
            members = (vars(each) for each in value.__mro__ if _is_users(each))
            inner = [
                value.__name__,
                *({k: v for k, v in each.items() if _is_member(k, v)} for each in members),
            ]
        else:
            inner = _contents(value)
        return list(map(self.describe, inner))

    def _code(self, file: Path, code: CodeType) -> str:
        source = source_of(file)
        if node := source and _node_of(code, source.tree):
            return self.reach.add(file, node)
        return self.describe(code)  # typed at a prompt, so there is only bytecode


def _contents(value: object) -> Iterable[object]:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, re.Pattern):
        return value.pattern, value.flags
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, ModuleType):
        return [value.__name__]
    if _is_users(type(value)):
        slots = {name: getattr(value, name, None) for name in getattr(type(value), "__slots__", ())}
        return type(value), slots | getattr(value, "__dict__", {})
    # Of a library's object, only the function that it wraps.
    return filter(
        inspect.isfunction, (getattr(value, name, None) for name in ("__wrapped__", "fget", "func"))
    )


def _is_users(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return bool(_users_file(file)) if file else kind.__module__ == "__main__"


def _is_member(name: str, value: object) -> bool:
    """Not what Python or a library adds to a class."""
    if isinstance(value, FunctionType):
        file = _users_file(value.__code__.co_filename)
        return file is not None and file.is_file()
    return not name.startswith(("__", "_abc_"))


def _users_file(name: str) -> Path | None:
    file = Path(name)
    theirs = name.startswith("<frozen") or any(map(file.is_relative_to, _NOT_THE_USERS))
    return None if theirs and file.parent not in user_code.folders() else file


def _closed_over(function: FunctionType) -> dict[str, object]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it was never set
            values[name] = cell.cell_contents
    return values


def _node_of(code: CodeType, tree: ast.Module) -> ast.AST | None:
    lambdas = []
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == code.co_name:
            if code.co_firstlineno == min(each.lineno for each in (node, *node.decorator_list)):
                return node
        elif isinstance(node, ast.Lambda) and (code.co_name, code.co_firstlineno) == (
            "<lambda>",
            node.lineno,
        ):
            lambdas.append(node)
    # One line may hold several. An instruction of this one ends where its body does.
    ends = {(line, column) for _, line, _, column in code.co_positions()}
    own = [node for node in lambdas if (node.body.end_lineno, node.body.end_col_offset) in ends]
    return ast.Tuple([*(own or lambdas)], ast.Load()) if lambdas else None
