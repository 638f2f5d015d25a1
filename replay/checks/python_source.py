"""The statements that a piece of the user's Python rests on, read from its source and never run."""

import ast
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from replay.checks import user_code

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Import = tuple[ast.Import | ast.ImportFrom, ast.alias]
_Use = tuple[str, ...]  # a name, and the attributes that are taken of it


@dataclass
class Source:
    tree: ast.Module
    statements: dict[str, list[ast.stmt]] = field(default_factory=dict)  # that set or alter each global
    imports: dict[str, list[_Import]] = field(default_factory=dict)


def source_of(file: Path) -> Source | None:
    try:
        return _parsed(user_code.text_of(file))
    except (OSError, SyntaxError, ValueError):
        return None


class Reach:
    """Collects statements as text that comments, docstrings, layout and Python's version do not change."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        self._seen: set[tuple[Path, _Use]] = set()
        self._pending: list[tuple[Path, _Use]] = []

    def add(self, file: Path, node: ast.AST) -> str:
        """Gives the node's own text."""
        self._queue(file, node)
        while self._pending:
            if (wanted := self._pending.pop()) not in self._seen:
                self._seen.add(wanted)
                self._follow(*wanted)
        return _text(node)

    def _queue(self, file: Path, node: ast.AST) -> None:
        self._pending += ((file, use) for use in _uses(node))
        for statement, alias in _imports(ast.walk(node)):
            for use in _uses(node, free=False):
                if use[0] == _bound_as(statement, alias):
                    self._import(file, statement, alias, use)

    def _follow(self, file: Path, use: _Use) -> None:
        if not (source := source_of(file)):
            return
        if not use:  # a module that is passed around whole
            self._pending += ((file, (name,)) for name in source.statements)
            return
        if statements := source.statements.get(use[0]):
            self.found.add("\n".join(map(_text, statements)))
            for statement in statements:
                self._queue(file, statement)
        for statement, alias in (*source.imports.get(use[0], ()), *source.imports.get("*", ())):
            self._import(file, statement, alias, use)

    def _import(
        self, file: Path, statement: ast.Import | ast.ImportFrom, alias: ast.alias, use: _Use
    ) -> None:
        if isinstance(statement, ast.Import):
            level, path = 0, (*alias.name.split("."), *use[1:]) if alias.asname else use
        else:
            taken = use if alias.name == "*" else (alias.name, *use[1:])
            level, path = statement.level, (*filter(None, (statement.module or "").split(".")), *taken)
        for folder in file.parents[level - 1 : level] if level else _roots(file):
            for length in range(len(path), -1 if level else 0, -1):
                stem = folder.joinpath(*path[:length])
                for module in (stem.parent / f"{stem.name}.py", stem / "__init__.py"):
                    if module.is_file():
                        self._pending.append((module, path[length:]))
                        return
        if alias.name != "*":  # a library counts by its name
            self.found.add(f"{use[0]} is {'.'.join(path)}")


def _roots(file: Path) -> list[Path]:
    """Where the user's own modules are: beside the file, above its package, or beside a suite's Python."""
    top = next((folder for folder in file.parents if not (folder / "__init__.py").is_file()), file.parent)
    return [file.parent, top, *(folder for folder in file.parents if folder in user_code.folders())]


@functools.lru_cache(maxsize=64)
def _parsed(text: bytes) -> Source:
    source = Source(ast.parse(text))
    body = [
        each
        for each in source.tree.body
        if not (isinstance(each, ast.If) and ast.unparse(each.test) == "__name__ == '__main__'")
    ]
    functions = {each.name: each for each in body if isinstance(each, ast.FunctionDef)}
    for statement in body:
        nodes = list(_in_scope([statement]))
        for imported in _imports(nodes):
            source.imports.setdefault(_bound_as(*imported), []).append(imported)
        names = {*_bound(nodes), *_altered(nodes)}
        # A call or a decorator may fill a table, as `@register` does.
        runs = [node.func for node in nodes if isinstance(node, ast.Call)]
        for called in (*runs, *getattr(statement, "decorator_list", ())):
            if function := functions.get(_root(called) or ""):
                names.update(set(_altered(ast.walk(function))) - _locals(function))
        for name in names:
            source.statements.setdefault(name, []).append(statement)
    for name in source.imports:  # `sys.path.append(…)` is no part of what reads `sys.maxsize`
        kept = [each for each in source.statements.get(name, ()) if not isinstance(each, ast.Expr)]
        source.statements[name] = kept
    return source


def _in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Without what is inside functions and classes, and without the variables of comprehensions."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from _in_scope([node.iter, *node.ifs])
        elif not isinstance(node, _Definition | ast.Lambda):
            yield from _in_scope(ast.iter_child_nodes(node))


def _bound(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, _Definition):
            yield node.name
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id


def _altered(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        targets: list[ast.expr] = []
        if isinstance(node, ast.Global):
            yield from node.names
        elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            targets = [node]
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            targets = [call.func] if isinstance(call.func, ast.Attribute) else []
        yield from filter(None, map(_root, targets))


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _locals(function: _Function) -> set[str]:
    nodes = list(_in_scope(function.body if isinstance(function.body, list) else [function.body]))
    arguments = {node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)}
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return {*arguments, *_bound(nodes)} - declared


def _uses(node: ast.AST, free: bool = True) -> Iterator[_Use]:
    """With `free`, only of names that the node does not bind for itself."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id, *attributes
    own: set[str] = set()
    outside: list[ast.AST] = []  # evaluated before the node's own names exist
    if free and isinstance(node, _Function):
        own, outside = _locals(node), [node.args, *getattr(node, "decorator_list", ())]
    elif free and (loops := getattr(node, "generators", None)):
        own = {name for loop in loops for name in _bound(ast.walk(loop.target))}
        yield from _uses(loops[0].iter)
    for child in ast.iter_child_nodes(node):
        yield from (use for use in _uses(child, free) if child in outside or use[0] not in own)


def _imports(nodes: Iterable[ast.AST]) -> Iterator[_Import]:
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from ((node, alias) for alias in node.names)


def _bound_as(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    return alias.asname or (alias.name.partition(".")[0] if isinstance(statement, ast.Import) else alias.name)


def _text(node: object) -> str:
    """`ast.dump` differs between versions of Python, in the empty fields that it shows."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, list):
        return f"[{', '.join(_text(each) for each in node if not _is_docstring(each))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = (f"{name}={_text(value)}" for name, value in ast.iter_fields(node) if value not in (None, []))
    return f"{type(node).__name__}({', '.join(fields)})"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
