"""From cassettes to the YAML of a suite that they pass."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from urllib.parse import urljoin

from replay.baseline.inference import checks_for, requires_nothing
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.errors import InputError
from replay.files.locations import PathName, location, require_cassettes
from replay.grading.trial import grade_trial
from replay.suites.loading import parse_suite
from replay.suites.yaml_writing import yaml_text
from replay.text.terminal import one_line
from replay.text.words import plural
from replay.trial.trial import Trial
from replay.verdicts import describe_gap

_UNNAMED = "task"
_ONE_BAN = re.compile(r"(?m)^ {6}forbid:\n {6}- (\{kind: [^#\n]*\})(  # .*\n)(?= {6}strict:)")
_MEANINGS = {
    "allow:": "housekeeping, unless it says otherwise",
    "strict: writes": "any other write fails",
    r"other_fields: \[.*\]": "a required request may hold no other",
    "drafts: true": "leaves out autosaves that a later save of the same fields replaces",
}


def baseline(
    paths: Iterable[PathName],
    *,
    case: str | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> str:
    """`case` puts every run in one case; otherwise they are grouped by the case that each one names."""
    trials = [_complete(Trial.open(path)) for path in require_cassettes([*map(location, paths)])]
    cases = _by_case(trials, case)
    site, pages = _site_and_pages({name: _start(runs) for name, runs in cases.items()})
    cases = {name: [run.starting_at(_start(runs)) for run in runs] for name, runs in cases.items()}
    loose: list[str] = []
    written = [_case(name, pages[name], runs, loose.append) for name, runs in cases.items()]
    pending = any(gap.cause == "pending_work" for trial in trials for gap in trial.gaps())
    text = yaml_text(
        {**({"url": site} if site else {}), **({"ignore": ["timer"]} if pending else {}), "cases": written}
    )
    suite = parse_suite(text, Path("baseline.yaml"))
    for name, runs in cases.items():
        for trial in runs:
            for result in grade_trial(suite, suite.case(name), trial).checks:
                if result.verdict != "pass":
                    raise InputError(
                        f"{trial.cassette.path} would not pass its own baseline: {result.message}"
                    )
    for each in (loose := list(dict.fromkeys(loose))):
        warn(each)
    for name in (each["id"] for each in written if requires_nothing(each["checks"])):
        warn(f"an agent that does nothing passes case {name!r}; add a check on the page or the answer")
    for trial in trials:
        for gap in (gap for gap in trial.gaps("bodies") if gap.request and not gap.in_response):
            warn(f"{trial.cassette.path}: {gap.reason}, so the suite accepts any there")
    for name in (each["id"] for each in written if is_redacted(each.get("user"))):
        warn(f"`user` of case {name!r} holds a [redacted] value; write a real one there before you `run` it")
    notes = "".join(f"# Loose: {one_line(each)}\n" for each in loose)
    text = _ONE_BAN.sub(r"      forbid: [\1]\2", text)
    for line, meaning in _MEANINGS.items():
        text = re.sub(rf"(?m)^ {{6}}{line}$", rf"\g<0>  # {meaning}", text)
    return (
        f"# Made by `cdprecorder baseline` from {plural(len(trials), 'run')}. Edit it freely.\n{notes}{text}"
    )


def _complete(trial: Trial) -> Trial:
    if gaps := [gap for gap in trial.gaps("calls", "network", "effects") if gap.cause != "pending_work"]:
        problem = describe_gap(gaps[0])
    elif not trial.finished:
        problem = f"the run ended early ({trial.ending})"
    elif not trial.connected or not trial.reached_a_site:
        problem = "the run reached no site"
    else:
        return trial
    raise InputError(f"{trial.cassette.path} cannot be a baseline: {problem}")


def _by_case(trials: Sequence[Trial], chosen: str | None) -> dict[str, list[Trial]]:
    cases: dict[str, list[Trial]] = {}
    some_are_named = any(trial.case for trial in trials)
    for trial in trials:
        name = (chosen or trial.case or "").strip()
        if not name and some_are_named:
            raise InputError(
                f"{trial.cassette.path} names no case, though others do; leave it out, or use --case"
            )
        cases.setdefault(name or _UNNAMED, []).append(trial)
    return cases


def _site_and_pages(starts: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Pages of one site are written as paths, so that `run --url` can move them all."""
    first, *others = set(starts.values())
    if not others:
        return first, dict.fromkeys(starts, "")
    site = urljoin(first, "/")
    paths = {name: url[len(site) - 1 :] for name, url in starts.items()}
    if all(url and urljoin(site, paths[name]) == url for name, url in starts.items()):
        return site, paths
    return "", starts


def _start(trials: Sequence[Trial]) -> str:
    """Empty, unless every run began at one address that can be opened again."""
    url, *others = {_first_address(trial) for trial in trials}
    can_be_opened = url.startswith(("http://", "https://")) and not is_redacted(url)
    return url if can_be_opened and not others else ""


def _first_address(trial: Trial) -> str:
    pages = (page.url for page in trial.navigations if not page.failed)
    return next((url for url in pages if not url.startswith("chrome:")), "")


def _case(name: str, url: str, trials: Sequence[Trial], warn: Callable[[str], None]) -> Json:
    asked = {next((said.text for said in trial.conversation if said.role == "user"), "") for trial in trials}
    user = asked.pop()
    is_a_task = user and not asked and len(user) <= 500
    return {
        "id": name,
        **({"url": url} if url else {}),
        **({"user": user} if is_a_task else {}),
        "checks": checks_for(trials, lambda loosening: warn(f"case {name!r}: {loosening}")),
    }
