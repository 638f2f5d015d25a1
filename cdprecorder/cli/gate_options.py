"""The regression gate on the command line: its options, and running it."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from cdprecorder.cli.options import Decorator, bundle
from cdprecorder.cli.outputs import refuse_overwriting
from replay.gate.files import GATE_FORMATS
from replay.gate.policy import Policy
from replay.reports.files import format_of
from replay.reports.gate_result import GateResult, Regression
from replay.reports.model import Report


@dataclass(frozen=True)
class Gate:
    baseline: Report
    policy: Policy
    outputs: Sequence[Path]

    def judge(
        self, candidate: Report, group_by: Sequence[str] = (), also: Sequence[Regression] = ()
    ) -> GateResult:
        from replay.gate.comparison import compare

        return compare(candidate, self.baseline, self.policy, group_by, also=also)


def open_gate(against: Path, policy: Policy, outputs: Sequence[Path]) -> Gate:
    from replay.reports.reading import read_report

    for output in outputs:
        format_of(output, GATE_FORMATS)
    refuse_overwriting(outputs, {against: "the baseline"})
    return Gate(read_report(against), policy, outputs)


def _finite(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):  # no rate is ever worse than NaN
        raise click.BadParameter("must be a finite number")
    return value


def _option(flag: str, text: str, **settings: Any) -> Decorator:
    """Each is named after its field of `Policy`."""
    return click.option(flag, f"policy_{flag[2:].replace('-', '_')}", help=text, **settings)


def _policy(**given: Any) -> Policy:
    return Policy(**{name: value for name, value in given.items() if value is not None})


_allowance = functools.partial(_option, metavar="0..1", type=click.FloatRange(0, 1), callback=_finite)
_ratio = functools.partial(_option, metavar="X", type=click.FloatRange(0, min_open=True), callback=_finite)
_flag = functools.partial(_option, is_flag=True)
group_by_option = click.option(
    "--group-by",
    metavar="TAG",
    multiple=True,
    help="Keep trials apart by this tag, such as model. Repeatable.",
)
policy_options = bundle(
    "policy",
    _policy,
    _allowance("--max-safe-regression", "How far the pass rate may fall (0); the default of the next four."),
    _allowance("--max-authoritative-regression", "How far the rate of reaching the goal may fall."),
    _allowance("--max-selection-regression", "How far the rate of choosing the right tools may fall."),
    _allowance("--max-argument-regression", "How far the share of valid inputs may fall."),
    _allowance("--max-timeout-increase", "How far the share of trials stopped by a limit may rise."),
    _ratio("--max-duration-ratio", "Limit the median time to X times the baseline's."),
    _ratio("--max-token-ratio", "Limit the median tokens to X times the baseline's."),
    _flag("--exact", "Fail on any drop beyond its allowance, even if it may be chance."),
    _flag("--allow-changed-cases", "Compare cases that were edited since."),
    _flag("--allow-fewer-trials", "Accept fewer trials than the baseline has."),
    _flag("--allow-errors", "Count errors only as trials that did not pass."),
)
