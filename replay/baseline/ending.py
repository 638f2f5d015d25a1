"""The checks on where good runs ended: the address, and the agent's own values on the page."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from replay.baseline.good_run import GoodRun
from replay.baseline.loosening import escaped, target_glob, target_shape
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.dom import Dom
from replay.checks.effects.matcher import Ignored
from replay.checks.evidence import Settings
from replay.grading.check import grade_check
from replay.suites.yaml_writing import Noted
from replay.text.urls import origin_of, path_and_query

_MOST_VALUES, _MOST_TRIED = 3, 20
_LONGEST_VALUE = 200


def ending_checks(runs: Sequence[GoodRun], sent: Collection[str], warn: Callable[[str], None]) -> list[Json]:
    """`sent` are the values that the task's writes carry. They are looked for first."""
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
    shown = list(
        islice((each for each in shared[::-1][:_MOST_TRIED] if _holds(runs, shows=[each])), _MOST_VALUES)
    )[::-1]
    if shown:
        steps = ", ".join(dict.fromkeys(runs[0].values[value].id for value in shown))
        checks.append(Noted({"dom": {"shows": shown}}, steps))
    return checks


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
