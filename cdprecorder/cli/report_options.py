"""The options and the last step of every command that ends in a report."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from cdprecorder.cli.gate_options import Gate, group_by_option, open_gate, policy_options
from cdprecorder.cli.options import Command, stacked
from cdprecorder.cli.outputs import output_option, refuse_overwriting
from cdprecorder.cli.paths import PATH
from replay.errors import InputError
from replay.gate.files import GATE_FORMATS, write_result
from replay.gate.policy import Policy
from replay.reports import terminal
from replay.reports.files import FORMATS, format_of, write_report
from replay.reports.gate_result import Regression
from replay.reports.grouping import Grouping
from replay.reports.model import Report
from replay.reports.pass_rules import PASS_RULES
from replay.text.terminal import wants_colour


@dataclass(frozen=True)
class Reporting:
    outputs: Sequence[Path]
    grouping: Grouping
    gate: Gate | None

    def protect(self, suite_file: Path) -> None:
        refuse_overwriting(
            [*self.outputs, *(self.gate.outputs if self.gate else ())], {suite_file: "the suite"}
        )

    def deliver(self, report: Report, also: Sequence[Regression] = ()) -> int:
        """Run the gate if there is one, with `also` among its regressions; write; print. Gives the exit code."""
        if self.gate:
            report = report.gated(self.gate.judge(report, also=also))
        try:
            # Files come first: a reader that closes the pipe early must not cost them.
            for output in self.outputs:
                write_report(report, output)
            if self.gate and report.gate:
                write_result(report.gate, report, self.gate.outputs)
        finally:
            print_report(report)
        return report.exit_code


def print_report(report: Report) -> None:
    click.echo(terminal.render_short(report, wants_colour()), nl=False)


_report_options = stacked(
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
            format_of(output)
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

    return _report_options(policy_options(with_reporting))
