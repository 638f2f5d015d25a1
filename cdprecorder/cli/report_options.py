"""The options and the last step of every command that ends in a report."""

import functools
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import click

from cdprecorder.cli.locations import LocalPath
from replay.errors import InputError
from replay.gate.policy import Policy
from replay.reports import terminal
from replay.reports.files import FORMATS, GATE_FORMATS, renderer_for, write_report
from replay.reports.grouping import Grouping
from replay.reports.model import Report
from replay.reports.pass_rules import PASS_RULES

Command = Callable[..., Any]
PATH = LocalPath(path_type=Path, readable=False)


@dataclass(frozen=True)
class Gate:
    baseline: Report
    policy: Policy
    outputs: Sequence[Path]

    def run(self, candidate: Report, group_by: Sequence[str] = ()) -> int:
        """Compare, write and print. Gives the exit code."""
        from replay.gate import files, terminal
        from replay.gate.comparison import compare

        result = compare(candidate, self.baseline, self.policy, group_by)
        try:
            files.write_result(result, self.outputs)
        finally:
            click.echo(terminal.render_short(result, _colour()), nl=False)
        return result.exit_code


@dataclass(frozen=True)
class Reporting:
    outputs: Sequence[Path]
    grouping: Grouping
    gate: Gate | None

    def protect(self, suite_file: Path) -> None:
        refuse_overwriting(
            [*self.outputs, *(self.gate.outputs if self.gate else ())], {suite_file: "the suite"}
        )

    def finish(self, report: Report) -> NoReturn:
        sys.exit(self.deliver(report))

    def deliver(self, report: Report) -> int:
        """Write, print, and run the gate if there is one. Gives the exit code."""
        try:
            # Files come first: a reader that closes the pipe early must not cost them.
            for output in self.outputs:
                write_report(report, output)
        finally:
            print_report(report)
        if self.gate is None:
            return report.exit_code
        click.echo()
        return self.gate.run(report)


def print_report(report: Report) -> None:
    click.echo(terminal.render_short(report, _colour()), nl=False)


def _colour() -> bool:
    return not os.environ.get("NO_COLOR")


def refuse_overwriting(outputs: Iterable[Path], inputs: Mapping[Path, str]) -> None:
    taken = {path.resolve(): role for path, role in inputs.items()}
    for output in outputs:
        if role := taken.get(output.resolve()):
            raise InputError(f"{output} is {role}; give the report another name")


def open_gate(against: Path, policy: Policy, outputs: Sequence[Path]) -> Gate:
    from replay.reports.reading import read_report

    for output in outputs:
        renderer_for(output, GATE_FORMATS)
    refuse_overwriting(outputs, {against: "the baseline"})
    return Gate(read_report(against), policy, outputs)


def _finite(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):  # no rate is ever worse than NaN
        raise click.BadParameter("must be a finite number")
    return value


def _allowance(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, metavar="0..1", type=click.FloatRange(0, 1), callback=_finite, help=text)


def _ratio(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(
        name, metavar="X", type=click.FloatRange(0, min_open=True), callback=_finite, help=text
    )


def output_option(*names: str, what: str, formats: Iterable[str]) -> Callable[[Command], Command]:
    text = f"Also write {what} here, in the format of its extension ({', '.join(formats)}). Repeatable."
    return click.option(*names, metavar="FILE", multiple=True, type=PATH, help=text)


group_by_option = click.option(
    "--group-by",
    metavar="TAG",
    multiple=True,
    help="Keep trials apart by this tag, such as model. Repeatable.",
)
_POLICY_OPTIONS = (
    _allowance("--max-safe-regression", "How far the pass rate may fall (0); the default of the next four."),
    _allowance("--max-authoritative-regression", "How far the rate of reaching the goal may fall."),
    _allowance("--max-selection-regression", "How far the rate of choosing the right tools may fall."),
    _allowance("--max-argument-regression", "How far the share of valid inputs may fall."),
    _allowance("--max-timeout-increase", "How far the share of trials stopped by a limit may rise."),
    _ratio("--max-duration-ratio", "Limit the median time to X times the baseline's."),
    _ratio("--max-token-ratio", "Limit the median tokens to X times the baseline's."),
    click.option("--allow-changed-cases", is_flag=True, help="Compare cases that were edited since."),
    click.option("--allow-fewer-trials", is_flag=True, help="Accept fewer trials than the baseline has."),
    click.option("--allow-errors", is_flag=True, help="Count errors only as trials that did not pass."),
)
_REPORT_OPTIONS = (
    output_option("-o", "--output", "outputs", what="the report", formats=FORMATS),
    group_by_option,
    click.option("--baseline", metavar="GROUP", help="Compare the other groups with this one."),
    click.option(
        "--pass-rule",
        type=click.Choice(list(PASS_RULES)),
        default="all",
        show_default=True,
        help="How the runs of a case make its verdict.",
    ),
    click.option(
        "--against", metavar="REPORT", type=PATH, help="Run the regression gate, and exit as it does."
    ),
    output_option("--gate-output", "gate_outputs", what="the gate's result", formats=GATE_FORMATS),
)


def _decorated(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    return functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def policy_options(command: Command) -> Command:
    """Gives the command a `policy: Policy`."""

    @functools.wraps(command)
    def with_policy(**values: Any) -> Any:
        given = {name: values.pop(name) for name in Policy.__struct_fields__}
        return command(
            policy=Policy(**{name: value for name, value in given.items() if value is not None}), **values
        )

    return _decorated(with_policy, _POLICY_OPTIONS)


def report_options(command: Command) -> Command:
    """Gives the command a `reporting: Reporting`. Mistakes in the options are refused before any work."""

    @functools.wraps(command)
    def with_reporting(
        outputs: Sequence[Path],
        against: Path | None,
        policy: Policy,
        gate_outputs: Sequence[Path],
        **values: Any,
    ) -> Any:
        grouping = Grouping(values.pop("group_by"), values.pop("baseline"), values.pop("pass_rule"))
        for output in outputs:
            renderer_for(output)
        if grouping.baseline is not None and not grouping.by:
            raise InputError(
                "--baseline names a group and needs --group-by; for an earlier report, use --against"
            )
        if against is None and (gate_outputs or policy != Policy()):
            raise InputError("the gate's options need --against REPORT")
        gate = None
        if against is not None:
            refuse_overwriting(
                outputs, {against: "the baseline"} | dict.fromkeys(gate_outputs, "the gate's output")
            )
            gate = open_gate(against, policy, gate_outputs)
        return command(reporting=Reporting(outputs, grouping, gate), **values)

    return _decorated(policy_options(with_reporting), _REPORT_OPTIONS)
