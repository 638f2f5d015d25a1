"""Asking judges about good runs and their mutants, and counting how often each is wrong."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from replay.checks.evidence import Settings
from replay.checks.judge import Judge
from replay.grading.judge_questions import ask, questions_on, unanswered_of
from replay.grading.trial import run_check
from replay.judge.settings import Judging, Panel
from replay.mutation.result import JudgeRates
from replay.reports.agreement import Agreement
from replay.suites.model import Case
from replay.trial.trial import Trial
from replay.verdicts import Verdict, overall


def judges_of(case: Case) -> list[Judge]:
    return [check for check in case.checks if isinstance(check, Judge)]


def ask_about(trials: Iterable[tuple[Case, Callable[[], Trial]]], panel: Panel, judging: Judging) -> None:
    questions = (
        each for case, make in trials if judges_of(case) for each in questions_on(make(), make, case, panel)
    )
    ask(*unanswered_of(questions, panel, judging), panel, judging)


class Scores:
    def __init__(self) -> None:
        self._verdicts: dict[tuple[str, str | None, str | None], dict[bool, list[Verdict]]] = defaultdict(
            lambda: {True: [], False: []}
        )
        self.errors: list[str] = []

    def count(self, case: Case, trial: Trial, settings: Settings, *, is_good: bool) -> None:
        for model in settings.panel.models if judges_of(case) else ():
            alone = replace(settings, panel=replace(settings.panel, models=(model,)))
            results = [run_check(check, trial, alone) for check in judges_of(case)]
            self.errors += [result.message for result in results if result.verdict == "error"]
            self._verdicts[model, None, None][is_good].append(overall([each.verdict for each in results]))
            for result in results:
                self._verdicts[model, case.id, str(result.expected)][is_good].append(result.verdict)

    @property
    def rates(self) -> list[JudgeRates]:
        """A model with one text of criteria needs no row for all of them."""
        rows = []
        for (model, case, criteria), verdicts in self._verdicts.items():
            if case or sum(key[0] == model for key in self._verdicts) > 2:
                found = Agreement.of(on_faulty=verdicts[False], on_good=verdicts[True])
                rows.append(
                    JudgeRates(
                        found.missed_faults, found.false_alarms, model=model, case=case, criteria=criteria
                    )
                )
        return sorted(rows, key=lambda row: row.model)
