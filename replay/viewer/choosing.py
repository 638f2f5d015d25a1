"""Which trials get a viewer file, when there are too many for all."""

from itertools import chain, islice, zip_longest

from replay.reports.examples import examples
from replay.reports.failures import by_cause
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport

_MOST_PAIRS = 20  # comparing two long runs takes a second or so


def most_telling(report: Report) -> list[TrialReport]:
    """Those that did not pass: the examples, then one of each cause before any has two."""
    first = {id(shown.trial): shown.trial for shown in examples(report)}
    turns = filter(None, chain(*zip_longest(*by_cause(report.trials).values())))
    return [*first.values(), *(trial for trial in turns if id(trial) not in first)]


def pairs(report: Report) -> dict[str, TrialReport]:
    """The passing run to show each example beside, by the example's cassette."""
    shown = islice(examples(report), _MOST_PAIRS)
    return {each.failure.example.cassette: each.passing for each in shown if each.passing}
