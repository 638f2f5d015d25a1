"""Grading many cassettes. The unit of work is a batch, whether it runs here, on another core or on a cluster."""

import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from replay.cluster.packed_suite import PackedSuite
from replay.errors import InputError
from replay.files.locations import is_remote
from replay.grading.judge_questions import announcement, ask_the_judges, unanswered_in
from replay.grading.trial import grade_cassette, ungraded
from replay.judge.settings import Judging, Panel
from replay.reports.trial_report import TrialReport
from replay.suites.model import Case, Suite
from replay.text.terminal import one_line

_SAMPLE_SECONDS = 0.02
# Work that is left must be worth this much, or starting processes would cost more than it gains.
_WORTH_FORKING_SECONDS, _WORTH_SPAWNING_SECONDS = 0.15, 2.0
_BATCHES_PER_WORKER, _LARGEST_BATCH = 8, 200


@dataclass(frozen=True)
class Job:
    suite: Suite | PackedSuite
    case: str | None
    panel: Panel | None = None  # None where each batch has to ask the judge for itself
    judging: Judging | None = None
    lone: bool = False  # the only cassette that was asked for: if it cannot be graded, that is bad input
    start: Path | None = None  # what relative paths start from, in a process that runs elsewhere

    def packed(self) -> "Job":
        """For a process that does not share this one's memory."""
        return replace(self, suite=PackedSuite.of(self.suite)) if isinstance(self.suite, Suite) else self

    def opened(self, paths: Sequence[Path]) -> tuple[Suite, list[Path], Case | None]:
        suite = self.suite.open() if isinstance(self.suite, PackedSuite) else self.suite
        paths = [self.start / path if self.start and not is_remote(path) else path for path in paths]
        return suite, paths, None if self.case is None else suite.case(self.case)


def grade_batch(job: Job, given: Sequence[Path]) -> list[TrialReport]:
    suite, paths, case = job.opened(given)
    panel = job.panel or ask_the_judges(suite, paths, case, job.judging)
    reports = []
    for named, path in zip(given, paths, strict=True):
        try:
            report = grade_cassette(suite, path, case, panel)
        except InputError as error:
            if job.lone:
                raise
            report = ungraded(case, one_line(str(path)), "error", one_line(str(error)))
        if path != named:
            report.cassette = one_line(str(named))
            for check in report.checks:
                check.message = check.message.replace(f"{job.start}{os.sep}", "")
        reports.append(report)
    return reports


def _count_requests(job: Job, given: Sequence[Path]) -> tuple[int, int]:
    suite, paths, case = job.opened(given)
    unanswered, stored = unanswered_in(suite, paths, case, job.judging or Judging())
    return len(unanswered), stored


def _batches(paths: Sequence[Path], workers: int) -> list[Sequence[Path]]:
    size = min(len(paths) // (workers * _BATCHES_PER_WORKER) + 1, _LARGEST_BATCH)
    return [paths[start : start + size] for start in range(0, len(paths), size)]


def on_a_cluster(job: Job, paths: Sequence[Path], address: str) -> Iterator[TrialReport]:
    from replay.cluster.connection import open_cluster

    judging = job.judging
    job = replace(job.packed(), judging=judging and replace(judging, announce=_say_nothing), start=Path.cwd())
    with open_cluster(address) as (executor, workers):
        batches = _batches(paths, workers)
        if judging and judging.models:
            counts = list(executor.map(partial(_count_requests, job), batches))
            judging.announce(announcement(sum(new for new, _ in counts), sum(stored for _, stored in counts)))
        for reports in executor.map(partial(grade_batch, job), batches):
            yield from reports


def _say_nothing(_: str) -> None:
    """The caller has told of all the batches together."""


def on_this_machine(job: Job, paths: Sequence[Path], cores: int | None) -> Iterator[TrialReport]:
    """The judge is asked at once, and the cassettes are graded as the result is read."""
    return _by_need(replace(job, panel=ask_the_judges(*job.opened(paths), job.judging)), paths, cores)


def _by_need(job: Job, paths: Sequence[Path], cores: int | None) -> Iterator[TrialReport]:
    """The first cassettes show whether the rest are worth more than one core."""
    cores = cores or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)
    # Forking is quick and needs no pickling, but is safe only on Linux, with one thread.
    forks = sys.platform == "linux" and threading.active_count() == 1
    worth = _WORTH_FORKING_SECONDS if forks else _WORTH_SPAWNING_SECONDS
    sendable = forks or (isinstance(job.suite, Suite) and job.suite.source is not None and _main_is_ours())
    began = 0.0
    for done, path in enumerate(paths):
        spent = time.perf_counter() - began
        left = spent / (done - 1) * (len(paths) - done) if done > 1 and spent > _SAMPLE_SECONDS else 0
        if cores > 1 and sendable and left > worth:
            yield from _in_processes(job, paths[done:], cores, forks)
            return
        yield from grade_batch(job, [path])
        began = began or time.perf_counter()  # the first one also pays for imports


def _main_is_ours() -> bool:
    """A spawned process runs the main module again, which a user's script may not be written for."""
    return "cdprecorder.cli" in sys.modules and Path(sys.argv[0]).stem in ("cdprecorder", "__main__")


_inherited: list[Job] = []


def _grade_inherited(paths: Sequence[Path]) -> list[TrialReport]:
    return grade_batch(_inherited[-1], paths)


def _in_processes(job: Job, paths: Sequence[Path], cores: int, forks: bool) -> Iterator[TrialReport]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    sent = job if forks else replace(job.packed(), judging=None)
    context = multiprocessing.get_context("fork" if forks else "spawn")
    batches, done = _batches(paths, cores), 0
    pool = ProcessPoolExecutor(min(cores, len(batches)), context, _inherit, (sent,))
    try:
        for reports in pool.map(_grade_inherited, batches):
            yield from reports
            done += 1
    except BrokenProcessPool:  # a process was killed, perhaps for want of memory
        for batch in batches[done:]:
            yield from grade_batch(job, batch)
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(job: Job) -> None:
    _inherited.append(job)
