"""Telling how a run is going, on stderr."""

import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Self

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from cdprecorder.runner.schedule import Planned
from replay.text.terminal import one_line
from replay.trial.trial import Trial


class RunProgress:
    """A bar in a terminal; elsewhere, a line for each trial."""

    def __init__(self, total: int, outcome: Callable[[Planned, Trial], str]) -> None:
        self._outcome, self._total = outcome, total
        self._counts: Counter[str] = Counter()
        self._tokens = 0
        self._lock = threading.Lock()  # a suite's own checks need not be safe in threads
        console = Console(stderr=True)
        columns = (
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
        )
        self._bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._task = self._bar.add_task("", total=total)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def recorded(self, planned: Planned, path: Path) -> None:
        with self._lock:
            trial = Trial.open(path)
            outcome = self._outcome(planned, trial)
            self._counts[outcome] += 1
            self._tokens += trial.tokens or 0
            so_far = ", ".join(
                [*(f"{count} {name}" for name, count in self._counts.items()), f"{self._tokens:,} tokens"]
            )
            self._bar.update(self._task, advance=1, description=so_far)
            if self._bar.disable:
                click.echo(
                    f"[{self._counts.total()}/{self._total}] {outcome}: {one_line(planned.label)} ({so_far})",
                    err=True,
                )
