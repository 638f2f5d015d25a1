"""The index of a folder: the report's totals and causes, above a list of the trials that can be filtered."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from replay.errors import InputError
from replay.reports.causes import cause_of
from replay.reports.html import shared_parts
from replay.reports.model import Report
from replay.reports.templating import template
from replay.reports.trial_report import TrialReport
from replay.text.words import natural_order, plural
from replay.trial.trial import Trial
from replay.verdicts import Verdict

_MOST_CHOICES = 500  # a tag with more values is left to the search


@dataclass
class _Line:
    name: str
    about: str = ""
    facets: dict[str, str] = field(default_factory=dict)  # by the name of the filter
    graded: TrialReport | None = None
    reason: str = ""
    link: str | None = None
    command: str = ""  # the cassette to name in one, if it can be opened but has no viewer

    @property
    def verdict(self) -> Verdict | None:
        return self.graded.verdict if self.graded else None


@dataclass
class _Filter:
    name: str
    choices: dict[str, tuple[int, int]]  # each value's number, from 1, and how many trials have it

    @property
    def label(self) -> str:
        return self.name.removeprefix("tag.")

    def number_of(self, line: _Line) -> int:
        return self.choices.get(line.facets.get(self.name, ""), (0, 0))[0]


def graded_by_path(paths: Sequence[Path], report: Report | None) -> dict[Path, TrialReport]:
    """A report's trials come in the order of the cassettes, followed by the cases that have none."""
    return dict(zip(paths, report.trials if report else (), strict=False))


def render_index(
    folder: Path,
    paths: Sequence[Path],
    report: Report | None,
    links: Mapping[Path, str],
    compared: Mapping[str, str],
) -> str:
    """`compared` has the link to each example beside its passing run, by the example's cassette."""
    graded = graded_by_path(paths, report)
    lines = [_line(path, str(path.relative_to(folder)), graded.get(path), links.get(path)) for path in paths]
    lines += [_graded_line(each.case or "", each) for each in (report.trials[len(paths) :] if report else ())]
    lines.sort(key=lambda line: (line.verdict == "pass", natural_order(line.name)))
    viewers = {
        each.cassette or "": links[path] for path, each in graded.items() if path in links and each.recording
    }
    script = '"use strict";\n' + (files(__package__) / "scripts" / "index.js").read_text("utf-8")
    return template("replay.viewer", "index.html").render(
        shared_parts(report, viewers, compared),
        title=str(folder),
        lines=lines,
        filters=list(_filters(lines, report)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _line(path: Path, name: str, graded: TrialReport | None, link: str | None) -> _Line:
    """A cassette that was graded is not read again."""
    line = _graded_line(name, graded) if graded else _Line(name)
    if not (graded and graded.recording):
        try:
            trial = Trial.open(path)
        except InputError as error:
            line.reason = line.reason or str(error)
            return line
        _describe(line, trial.case, trial.tags, len(trial.agent_calls), trial.duration, trial.ending)
    line.link, line.command = link, "" if link else str(path)
    if link and graded and graded.problems:
        line.link = f"{link}#check:{cause_of(graded).position + 1}"
    return line


def _graded_line(name: str, graded: TrialReport) -> _Line:
    line = _Line(name, facets={"verdict": graded.verdict, "case": graded.case or ""}, graded=graded)
    if graded.problems:
        cause = cause_of(graded)
        line.reason = graded.checks[cause.position].message
        line.facets["cause"] = _cause(graded.verdict, cause.words) if graded.counts else ""
    if graded.recording:
        ending = (graded.ended or "cut off").replace("_", " ")
        _describe(line, graded.case, graded.tags, graded.calls or 0, graded.seconds or 0, ending)
    if graded.copy_of:
        line.about += f" · a copy of {graded.copy_of}"
    return line


def _describe(
    line: _Line, case: str | None, tags: Mapping[str, str], calls: int, seconds: float, ending: str
) -> None:
    line.facets |= {"case": case or ""} | {f"tag.{tag}": value for tag, value in tags.items()}
    about = [
        case,
        *map("=".join, tags.items()),
        plural(calls, "call") if calls else "",
        f"{seconds:.1f} s",
        ending,
    ]
    line.about = " · ".join(filter(None, about))


def _cause(verdict: Verdict, words: str) -> str:
    return words if verdict == "fail" else f"{verdict}: {words}"


def _filters(lines: Sequence[_Line], report: Report | None) -> Iterator[_Filter]:
    """One for each facet that varies. Causes are numbered as the report's groups are."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in ("verdict", "cause", "case")}
    for line in lines:
        for name, value in line.facets.items():
            if value:
                counts.setdefault(name, Counter())[value] += 1
    for name, counted in counts.items():
        if name == "cause":
            values = [_cause(each.verdict, each.cause) for each in (report.failures if report else ())]
        elif len(lines) in counted.values() or (name != "case" and len(counted) > _MOST_CHOICES):
            continue
        else:
            values = sorted(counted, key=natural_order)
        if values:
            yield _Filter(name, {value: (number, counted[value]) for number, value in enumerate(values, 1)})
