"""What is known of an MCP server without the `mcp` extra: its `env` and `headers`, which often hold credentials."""

import os
import re

from replay.cassette.records import Json
from replay.cassette.redaction.looks import is_common, looks_random
from replay.cassette.redaction.names import secrecy_of
from replay.cassette.redaction.variables import is_secret_variable
from replay.errors import InputError
from replay.suites.run_settings import ToolSource

Listing = list[dict[str, Json]]  # a server's tools, in MCP's spelling
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")


def _value(found: re.Match[str]) -> str:
    if (name := found[1] or found[2]) not in os.environ:
        raise InputError(f"the MCP server's settings use ${name}, which is not set")
    return os.environ[name].strip()


def filled_in(values: dict[str, str]) -> dict[str, str]:
    return {name: _VARIABLE.sub(_value, value) for name, value in values.items()}


def credentials(source: ToolSource) -> list[str]:
    """Values under a secret name, with and without a scheme such as `Bearer`, and variables that look like keys."""
    found = []
    for values in (source.env, source.headers):
        for name, value in filled_in(values).items():
            if secrecy_of(name) or is_secret_variable(name.replace("-", "_")):
                found += [value, value.rpartition(" ")[2]]
            variables = map(_value, _VARIABLE.finditer(values[name]))
            found += [each for each in variables if looks_random(each) and not each.startswith("/")]
    return [value for value in found if not is_common(value)]
