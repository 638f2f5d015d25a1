"""Where the values come from that a cassette does not hold: secrets, and files to upload.

A cassette may be a stranger's, and name any variable and any file. So a file is read only if the user names it,
and a variable only where its value will go to the user's own site and no further.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from yarl import URL

from cdprecorder.playback.plan import given_by
from cdprecorder.playback.values import Translator
from cdprecorder.proxy.access import is_loopback
from replay.cassette.placeholders import PLACEHOLDER, placeholder
from replay.cassette.records import Action, DomChanged, Navigated, SecretRemoved
from replay.cassette.redaction.names import field_secrecy
from replay.errors import InputError
from replay.trial.steps import Step, time_of
from replay.trial.trial import Trial


def find_secrets(
    trial: Trial, steps: Sequence[Step], translator: Translator, url: str | None
) -> Iterator[str]:
    """Gives `translator` the value of each placeholder in the steps, and says which variables were read."""
    variables = {str(each.placeholder): each.variable for each in trial.records(SecretRemoved)}
    is_old = "moves" not in trial.cassette.started.covers
    for step in steps:
        for number in _placeholders(step):
            variable = variables.get(number)
            if translator.knows(number):
                continue
            if variable and (value := os.environ.get(variable, "").strip()):
                if url and (risk := _risk(number, steps, url)):
                    raise InputError(
                        f"{step.id} needs the value of {variable}, and {risk}; "
                        f"if you trust the cassette, pass --value {number}={variable}"
                    )
                translator.entrust(number, value)
                yield f"{placeholder(int(number))} is taken from {variable}"
            elif not (url or is_old or variable is None):
                translator.entrust(number, placeholder(int(number)))  # a recorded site checks no password
            elif variable:
                raise InputError(
                    f"{step.id} needs the value of {placeholder(int(number))}; "
                    f"set {variable}, or pass --value {number}=VARIABLE"
                )
            elif _was_shown(trial, number, time_of(step)):
                translator.expect(number)
        translator.check(given_by(step), step.id)


def _placeholders(step: Step) -> list[str]:
    return list(filter(None, PLACEHOLDER.findall(json.dumps(given_by(step)))))


def _risk(number: str, steps: Sequence[Step], url: str) -> str | None:
    if script := next(
        (step for step in steps if isinstance(step, Action) and step.kind == "script" and step.script), None
    ):
        return f"the script of {script.id} could read it"
    host = URL(url).host or ""
    if is_loopback(host) or host.endswith(".localhost"):
        return None
    users = (step for step in steps if number in _placeholders(step))
    is_hidden = all(isinstance(step, Action) and field_secrecy(step.field) for step in users)
    return None if is_hidden else f"it would go to {host} outside a password's field"


def _was_shown(trial: Trial, number: str, before: float) -> bool:
    """Then the site made it, and will make another."""
    mark = placeholder(int(number))
    pages = (bytes(each.changes) for each in trial.records(DomChanged) if each.at < before)
    urls = (each.url for each in trial.records(Navigated) if each.at < before)
    return any(mark in url for url in urls) or any(mark.encode() in page for page in pages)


def find_files(steps: Sequence[Step], given: Sequence[Path], stand_ins: Path | None) -> Mapping[str, Path]:
    """By name. Those that were not given are made empty in `stand_ins`, if there is such a folder."""
    files = {path.name: path.resolve() for path in given}
    for step in steps:
        for name in step.files if isinstance(step, Action) else ():
            if name in files:
                continue
            if not stand_ins or Path(name).name != name or name in ("", ".."):
                raise InputError(
                    f"{step.id} uploads {name}, which no cassette holds; pass --file PATH/{name}"
                )
            files[name] = stand_ins / name
            files[name].touch()
    return files
