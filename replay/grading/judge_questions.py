"""The step before grading: finding the replies that are not stored yet, and getting them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from replay.checks.judge import Judge
from replay.errors import InputError
from replay.judge.settings import Judging, Panel
from replay.judge.store import Question, ReplyStore
from replay.suites.model import Case, Suite
from replay.text.words import plural
from replay.trial.trial import Trial
from replay.verdicts import CheckError


def ask_the_judges(
    suite: Suite, cassettes: Sequence[Path], case: Case | None, judging: Judging | None
) -> Panel:
    """The panel to grade with. Its replies have been stored, or their failures noted."""
    panel = Panel.of(suite.judge, judging)
    if judging is None or not judging.models:
        return panel
    ask(*unanswered_in(suite, cassettes, case, judging), panel, judging)
    return panel


def ask(unanswered: Sequence[Question], stored: int, panel: Panel, judging: Judging) -> None:
    """It first says how many requests it will make."""
    judging.announce(announcement(len(unanswered), stored) + " Some may be reused." * bool(judging.reuse))
    if unanswered:
        from replay.judge.asking import ask_all

        ask_all(unanswered, panel, judging)


def announcement(requests: int, stored: int) -> str:
    return f"Judge: {plural(requests, 'request')} to make, {stored} already stored."


def unanswered_in(
    suite: Suite, cassettes: Sequence[Path], case: Case | None, judging: Judging
) -> tuple[list[Question], int]:
    """The questions to ask, and how many others have a stored reply."""
    panel = Panel.of(suite.judge, judging)
    questions = (question for path in cassettes for question in _questions(suite, path, case, panel))
    return unanswered_of(questions, panel, judging)


def unanswered_of(
    questions: Iterable[Question], panel: Panel, judging: Judging
) -> tuple[list[Question], int]:
    wanted = {question.store.path(question.model, question.vote): question for question in questions}
    unanswered = []
    for question in wanted.values():
        if judging.rejudge or not _is_stored(question):
            unanswered.append(question)
        else:
            with suppress(OSError):  # a read-only folder can still be graded
                question.store.note_panel(panel)
    return unanswered, len(wanted) - len(unanswered)


def _questions(suite: Suite, path: Path, case: Case | None, panel: Panel) -> Iterator[Question]:
    with suppress(InputError):  # grading reports it
        trial = Trial.open(path)
        yield from questions_on(trial, partial(Trial.open, path), case or suite.case(trial.case), panel)


def questions_on(
    trial: Trial, open_again: Callable[[], Trial], case: Case, panel: Panel
) -> Iterator[Question]:
    """They do not hold on to `trial`."""
    for check in case.checks:
        if isinstance(check, Judge) and trial.connected:
            store = ReplyStore(trial.cassette, check.judge)
            yield from (Question(open_again, store, *seat) for seat in panel.seats)


def _is_stored(question: Question) -> bool:
    try:
        return question.store.reply(question.model, question.vote) is not None
    except CheckError:
        return False
