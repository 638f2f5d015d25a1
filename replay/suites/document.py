"""Reading a YAML or JSON file into a tree."""

import json
import re
from pathlib import Path

from replay.files.reading import read_text
from replay.suites.errors import SuiteError
from replay.suites.tree import MOST_CHARACTERS, Node, TreeBuilder
from replay.text.terminal import well_formed

_MOST_MEGABYTES = 40  # a character takes up to four bytes
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}\n]|[^\s\[\]{},:]+')


def read_document(file: Path) -> Node:
    return parse_document(read_suite_text(file), file)


def read_suite_text(file: Path) -> str:
    return read_text(file, "a suite", _MOST_MEGABYTES)


def parse_document(text: str, file: Path) -> Node:
    if len(text) > MOST_CHARACTERS:
        raise SuiteError(file, None, f"a suite may have up to {MOST_CHARACTERS:,} characters")
    if text.startswith("```"):
        raise SuiteError(file, 1, "remove the Markdown fence (```) around the suite")
    builder = TreeBuilder(file)
    if file.suffix.lower() == ".json" and text.strip():
        _parse_json(text, builder)
    else:
        from replay.suites.yaml_document import parse_yaml

        parse_yaml(text, builder)
    if builder.root is None or builder.root.value is None:
        raise SuiteError(file, None, "it is empty")
    return builder.root


def _parse_json(text: str, builder: TreeBuilder) -> None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        raise _json_error(builder.file, error) from None
    except ValueError:
        raise SuiteError(builder.file, None, "a number in it has too many digits") from None
    except RecursionError:
        pass  # the builder names the line
    # The text is valid, so its tokens are enough to find lines and duplicate keys.
    line = 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in "[{":
            builder.open([] if token == "[" else {}, line)
        elif token in "]}":
            builder.add(builder.close())
        else:
            value = json.loads(token)
            builder.add(Node(well_formed(value) if isinstance(value, str) else value, line))


def _json_error(file: Path, error: json.JSONDecodeError) -> SuiteError:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and rest.startswith(("]", "}")):
        return SuiteError(file, before.count("\n") + 1, "JSON allows no trailing comma")
    if rest.startswith(("//", "/*", "#")):
        return SuiteError(file, error.lineno, "JSON allows no comments")
    return SuiteError(file, error.lineno, f"invalid JSON at column {error.colno}: {error.msg}")
