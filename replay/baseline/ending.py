"""The checks on where good runs ended: the address, and the agent's own values on the page."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from replay.baseline.good_run import GoodRun, step_in_words
from replay.baseline.loosening import escaped, target_glob, target_shape
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.dom import Dom
from replay.checks.effects.matcher import Ignored
from replay.checks.evidence import Settings
from replay.grading.check import grade_check
from replay.suites.yaml_writing import Noted
from replay.text.urls import origin_of, path_and_query
from replay.trial.steps import moment_before

_MOST_VALUES, _MOST_TRIED = 3, 20
_LONGEST_VALUE = 200
_SUBMITS = ("click", "press")


def ending_checks(
    runs: Sequence[GoodRun], sent: Collection[str], warn: Callable[[str], None], *, alone: bool
) -> list[Json]:
    """`sent` are the values that the task's writes carry. `alone` means that no other check requires anything."""
    pages = [page for run in runs if (page := run.trial.page()) and origin_of(page.url)]
    if len(pages) < len(runs):
        return []
    checks: list[Json] = []
    address = next(
        (each for each in _addresses(runs, [page.url for page in pages]) if _holds(runs, url=each)), None
    )
    if address:
        checks.append(Noted({"dom": {"url": address}}, "where every run ended"))
    else:
        warn("the runs did not all end at one address that can be checked, so any passes")
    values = (value for value in runs[0].values if len(value) <= _LONGEST_VALUE and not is_redacted(value))
    shared = [
        each for each in values if (each in sent or not sent) and all(each in run.values for run in runs)
    ]
    held = (each for each in shared[::-1][:_MOST_TRIED] if _holds(runs, shows=[each]))
    shown = list(islice(held, None if alone else _MOST_VALUES))[::-1]
    if shown:
        steps = ", ".join(dict.fromkeys(runs[0].values[value].id for value in shown))
        checks.append(Noted({"dom": {"shows": shown}}, steps))
    return checks + (_last_result(runs) if alone else [])


def _last_result(runs: Sequence[GoodRun]) -> list[Json]:
    """Fields show their values before they are submitted too. What the last click or key brought does not."""
    lasts = [
        next((each for each in reversed(run.trial.inputs) if each.kind in _SUBMITS), None) for run in runs
    ]
    news = []
    for run, last in zip(runs, lasts, strict=True):
        before = run.trial.page(moment_before(last)) if last else None
        old, after = before.text() if before else None, run.trial.page()
        news.append([line for line in after.text().splitlines() if line not in old] if after and old else [])
    # A digit may be a time or a count, and a bracket is a field.
    plain = (line for line in news[0] if len(line) <= _LONGEST_VALUE and not re.search(r"[\d\[]", line))
    line = next(
        (each for each in plain if re.search(r"\w{3}", each) and all(each in own for own in news)), None
    )
    if not (line and lasts[0] and _holds(runs, shows=[line])):
        return []
    return [Noted({"dom": {"shows": [line]}}, step_in_words(lasts[0]))]


def _addresses(runs: Sequence[GoodRun], urls: Sequence[str]) -> Iterator[Json]:
    """The most exact first."""
    whole = [path_and_query(url) + "".join(url.partition("#")[1:]) for url in urls]
    for cut in ("\0", "#", "[?#]"):
        samples = [run.sample(re.split(cut, each)[0]) for run, each in zip(runs, whole, strict=True)]
        if len({target_shape(*sample) for sample in samples}) > 1:
            return
        glob = target_glob(samples)
        if "*" not in glob:
            yield glob
        elif not any(is_redacted(sample.value) for sample in samples):
            pattern = "[^/]*".join(map(escaped, glob.split("*")))
            yield {
                "$pattern": f"^[^/]*//[^/]*{pattern}(?:$|{cut})"
                if cut != "\0"
                else f"^[^/]*//[^/]*{pattern}$"
            }


def _holds(runs: Sequence[GoodRun], **state: Json) -> bool:
    check, settings = Dom.model_validate({"dom": state}), Settings(ignore=[Ignored(kind="timer")])
    return all(grade_check(check, run.trial, settings).verdict == "pass" for run in runs)
