import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from cdprecorder.audit import results
from cdprecorder.audit.auditor import Audit, contract_in, record_audit
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.cli.browser_options import browser_options
from cdprecorder.cli.long_help import LongCommand
from cdprecorder.cli.messages import tell
from cdprecorder.cli.options import MILLISECONDS, force_option, jobs_option, secret_option, timeout_option
from cdprecorder.cli.paths import PATH, new_run_folder
from cdprecorder.cli.report_options import Reporting, report_options
from cdprecorder.cli.sites import allow_remote_option, check_site
from cdprecorder.plumbing import event_loop
from replay.errors import InputError, RecordingError
from replay.files.locations import find_cassettes
from replay.files.writing import claimed, draft_of, refuse_to_overwrite, write_text, writing_to
from replay.grading.cassettes import grade
from replay.suites import effectprint
from replay.suites.loading import load_suite
from replay.suites.model import Case, Suite
from replay.trial.trial import Trial
from replay.trial.windows import SETTLE_SECONDS

_USUAL_CONTRACT = Path(".effectprint.json")


@click.command("audit", cls=LongCommand)
@click.argument("url", required=False)
@click.option(
    "-c",
    "--contract",
    "--config",
    "file",
    metavar="FILE",
    type=PATH,
    help=f"What each tool may do. [default: {_USUAL_CONTRACT}, if it exists]",
)
@click.option(
    "-t", "--tool", "selected", metavar="NAME", multiple=True, help="Call only this tool. Repeatable."
)
@click.option("--list", "list_tools", is_flag=True, help="Print the page's tools, and call none.")
@click.option("--init", is_flag=True, help="Write the contract from what the tools do.")
@click.option(
    "--cassettes", metavar="DIR", type=PATH, help="Where to record. [default: a new folder in ./runs]"
)
@timeout_option
@click.option("--settle", metavar="MS", type=MILLISECONDS, help="The quiet that ends a call. [default: 150]")
@jobs_option("Calls to make side by side. [default: 6; 1 with --allow-writes]")
@click.option("--allow-writes", is_flag=True, help="Turn safe mode off, so that writes reach the site.")
@allow_remote_option
@click.option("--include-values", is_flag=True, help="Put inputs, outputs and written values in the report.")
@secret_option
@force_option
@report_options
@browser_options
def command(
    url: str | None, file: Path | None, reporting: Reporting, browser: BrowserOptions, **given: Any
) -> None:
    """Call each of a page's tools, with no model, and grade what it really does.

    Writes are blocked and count as evidence. A call may take 5 s by default. Exits as `grade` does;
    with --against, also with 1 if a tool's effects have changed.

    \b
    Example:
      cdprecorder audit http://localhost:3000 -o audit.html
    """
    path, init = file or _USUAL_CONTRACT, given["init"]
    if init and not given["force"]:
        refuse_to_overwrite(path)
    reporting.protect(path)
    suite = (
        load_suite(path) if path.exists() or (file and not init) else effectprint.translate({"version": 1})
    )
    if (
        init
        and suite.source
        and suite.source.document
        and not effectprint.recognises(suite.source.document.value)
    ):
        raise InputError(f"{path} is a suite, which --init does not replace; choose another name")
    case, contract = contract_in(suite)
    if not (url := url or case.url or suite.url):
        raise InputError("give the page's URL, or put it in the contract as `url`")
    check = partial(check_site, allow_remote=given["allow_remote"])
    check(url)
    audit = Audit(
        url=url,
        folder=Path(),
        contract=contract,
        case=case.id if suite.cases[1:] else None,
        selected=given["selected"],
        safe=not given["allow_writes"],
        include_values=given["include_values"],
        secrets=given["secrets"],
        seconds=(given["timeout"] or 0) / 1000 or _stated_seconds(suite, case) or Audit.seconds,
        settle=(given["settle"] or 0) / 1000 or SETTLE_SECONDS,
        jobs=given["jobs"] or (1 if given["allow_writes"] else Audit.jobs),
        check_site=check,
    )
    if given["list_tools"]:
        with tempfile.TemporaryDirectory() as scratch:
            event_loop.run(
                record_audit(replace(audit, folder=Path(scratch), contract={}), browser, calls=False)
            )
            click.echo("\n".join(results.tool_lines(Path(scratch))) or "The page offers no tools.")
        return
    folder = given["cassettes"] or new_run_folder("audit-")
    with _recording_into(folder, force=given["force"]) as place:
        event_loop.run(record_audit(replace(audit, folder=place), browser))
    tell(f"Recorded {folder}")
    if init:
        write_text(path, results.contract_text(url, folder, contract), force=given["force"])
        tell(f"Wrote {path}")
        suite = load_suite(path)
    report = grade(suite, folder, case=case.id, grouping=reporting.grouping)
    changed = list(results.changes(reporting.gate.baseline, report)) if reporting.gate else []
    code = reporting.deliver(report, [change.as_regression() for change in changed])
    if reporting.gate:
        click.echo(
            "\n" + ("\n".join(change.told("\n  ") for change in changed) or "No tool's effects have changed.")
        )
    sys.exit(code)


def _stated_seconds(suite: Suite, case: Case) -> float | None:
    limits = suite.limits_of(case)
    return limits.tool_seconds if limits.given("tool_seconds") else None


@contextmanager
def _recording_into(folder: Path, *, force: bool) -> Iterator[Path]:
    """An earlier audit gives way only to a whole one."""
    with claimed(folder / "audit"):
        if not (earlier := _earlier_audit(folder, force=force)):
            yield folder
            return
        with tempfile.TemporaryDirectory(prefix="cdprecorder-audit-") as scratch:
            yield Path(scratch)
            fresh = find_cassettes([Path(scratch)])
            if not all(map(_finished, fresh)) and all(map(_finished, earlier)):
                raise RecordingError(f"the audit did not get to its end; kept the old one in {folder}")
            with ExitStack() as drafts:  # none takes its place until all are on the disk
                for path in fresh:
                    shutil.copyfile(path, drafts.enter_context(draft_of(folder / path.name)))
        with writing_to(folder):
            for path in {*earlier} - {folder / path.name for path in fresh}:
                path.unlink()


def _finished(path: Path) -> bool:
    ended = Trial.open(path).ended
    return ended is not None and ended.reason not in ("interrupted", "environment_failed", "browser_died")


def _earlier_audit(folder: Path, *, force: bool) -> list[Path]:
    """All of its cassettes are graded, so it may hold no others."""
    with writing_to(folder):
        folder.mkdir(exist_ok=True)
        earlier = find_cassettes([folder])
        if earlier and not force:
            raise InputError(
                f"{folder} has cassettes; choose another folder, or replace an audit with --force"
            )
        if other := next((path for path in earlier if not Trial.open(path).audit), None):
            raise InputError(f"{other} is not from an audit; choose another folder")
    return earlier
