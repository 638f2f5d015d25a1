"""Trials of one case say much the same, so a report holds each value that recurs once."""

from typing import TypeVar, cast

from replay.reports.trial_report import TrialReport

T = TypeVar("T")

_MOST_VALUES = 20_000
_OF_A_TRIAL = (
    "case",
    "tags",
    "ended",
    "definition",
    "python",
    "harms",
    "rubric",
    "quality",
    "tools",
    "model",
)
_OF_A_CHECK = (
    "kind",
    "message",
    "evidence",
    "expected",
    "actual",
    "critics",
    "harms",
    "violations",
    "code",
    "subject",
)


class SharedValues:
    def __init__(self) -> None:
        self._by_text: dict[str, object] = {}

    def compacted(self, trial: TrialReport) -> TrialReport:
        """Its fields may be replaced afterwards, but what they hold must not be changed."""
        if len(self._by_text) > _MOST_VALUES:
            self._by_text.clear()  # most of them have never recurred
        self._share(trial, _OF_A_TRIAL)
        for check in trial.checks:
            self._share(check, _OF_A_CHECK)
        return trial

    def _share(self, holder: object, fields: tuple[str, ...]) -> None:
        for field in fields:
            setattr(holder, field, self._shared(getattr(holder, field)))

    def _shared(self, value: T) -> T:
        # Unlike equality, the text tells 1 from 1.0 and from True.
        if (text := repr(value)) not in self._by_text:
            self._by_text[text] = self._with_shared_parts(value)
        return cast(T, self._by_text[text])

    def _with_shared_parts(self, value: object) -> object:
        """Lists of calls or of evidence often differ in a few items only."""
        if isinstance(value, list):
            return [self._by_text.setdefault(repr(item), item) for item in value]
        return value
