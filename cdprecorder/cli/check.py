import sys
from pathlib import Path

import click

from cdprecorder.cli.gate_options import group_by_option, open_gate, policy_options
from cdprecorder.cli.outputs import output_option, refuse_overwriting
from cdprecorder.cli.paths import PATH
from replay.gate.files import GATE_FORMATS, write_result
from replay.gate.policy import Policy
from replay.reports import gate_terminal
from replay.reports.reading import read_report
from replay.text.terminal import wants_colour


@click.command("check")
@click.argument("report", type=PATH)
@click.option("--against", metavar="REPORT", type=PATH, required=True, help="The baseline's JSON report.")
@output_option("-o", "--output", "outputs", what="the result", formats=GATE_FORMATS)
@group_by_option
@policy_options
def command(
    report: Path, against: Path, outputs: tuple[Path, ...], group_by: tuple[str, ...], policy: Policy
) -> None:
    """Fail if a JSON report is worse than an earlier one, by more than chance.

    Exits with 0 if nothing regressed, 1 if something did, 2 on bad input, and 3 if nothing regressed but
    the report has trials that are unknown or an error.

    \b
    Example:
      cdprecorder check report.json --against baseline.json
    """
    refuse_overwriting(outputs, {report: "the report to check"})
    gate, candidate = open_gate(against, policy, outputs), read_report(report)
    result = gate.judge(candidate, group_by)
    try:
        write_result(result, candidate, outputs)
    finally:
        click.echo(gate_terminal.render_short(result, wants_colour()), nl=False)
    sys.exit(result.exit_code)
