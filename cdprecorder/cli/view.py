import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from cdprecorder.cli.messages import tell
from cdprecorder.cli.paths import LOCATION, PATH
from replay.errors import InputError
from replay.files.locations import is_folder, require_cassettes
from replay.files.writing import write_text
from replay.grading.cassettes import grade
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport
from replay.suites.loading import load_suite
from replay.trial.trial import Trial
from replay.viewer.beside import write_beside
from replay.viewer.choosing import most_telling, pairs
from replay.viewer.html import render
from replay.viewer.index import graded_by_path, render_index

_MOST_VIEWERS = 1_000  # as files; each may hold megabytes of a site's scripts and styles


@click.command("view")
@click.argument("source", metavar="CASSETTE_OR_DIR", type=LOCATION)
@click.option("--suite", type=PATH, help="Grade against this suite, and open on the first failed check.")
@click.option("--case", metavar="ID", help="Grade as this case, given by id or name.")
@click.option("--against", metavar="CASSETTE", type=LOCATION, help="Show it side by side with this run.")
@click.option("-o", "--output", metavar="FILE.html", type=PATH, help="Write a file that needs no server.")
def command(
    source: Path, suite: Path | None, case: str | None, against: Path | None, output: Path | None
) -> None:
    """Open a cassette, or a folder of them, in the browser.

    \b
    Examples:
      cdprecorder view failed.cassette --suite suite.yaml
      cdprecorder view failed.cassette --against good.cassette -o failed.html
    """
    if case is not None and suite is None:
        raise InputError("--case needs --suite")
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the viewer's name must end in .html")
    paths = require_cassettes([source])
    if against and is_folder(source):
        raise InputError("--against compares two cassettes, not a folder")
    report = grade(load_suite(suite), source, case=case) if suite else None
    if is_folder(source):
        _view_folder(source, paths, report, output)
        return
    others = grade(load_suite(suite), against, case=case).trials if suite and against else []
    page = render(
        Trial.open(source),
        report.trials[0] if report else None,
        Trial.open(against) if against else None,
        against_graded=next(iter(others), None),
    )
    if output:
        _write(output, page)
    else:
        _serve({"": lambda: page})


def _view_folder(folder: Path, paths: list[Path], report: Report | None, output: Path | None) -> None:
    graded = graded_by_path(paths, report)
    named = {trial.cassette: path for path, trial in graded.items()}
    beside = pairs(report) if report else {}
    against = {named[name]: named[passing.cassette] for name, passing in beside.items()}
    if output:
        first = [named[each.cassette] for each in (*most_telling(report), *beside.values())] if report else []
        chosen = {*list(dict.fromkeys([*first, *paths]))[:_MOST_VIEWERS]}
        links = write_beside(output, ((path, graded.get(path)) for path in paths if path in chosen), against)
        if len(chosen) < len(paths):
            tell(
                f"Wrote viewers for {len(chosen):,} of {len(paths):,} cassettes. Without -o, any can be opened."
            )
    else:
        links = {path: str(number) for number, path in enumerate(paths, 1)}
    compared = {name: links[named[name]] for name in beside if named[name] in links}
    index = render_index(folder, paths, report, links, compared)
    if output:
        _write(output, index)
    else:
        pages = {links[path]: partial(_page, path, graded.get(path), against.get(path)) for path in paths}
        _serve({"": lambda: index} | pages)


def _page(path: Path, graded: TrialReport | None, against: Path | None) -> str:
    return render(Trial.open(path), graded, Trial.open(against) if against else None, back="./")


def _write(output: Path, page: str) -> None:
    write_text(output, page)
    click.echo(click.format_filename(output))


def _serve(pages: Mapping[str, Callable[[], str]]) -> None:
    import asyncio

    from cdprecorder.cli.viewer_server import serve_pages

    with suppress(KeyboardInterrupt):
        asyncio.run(serve_pages(pages, _announce))


def _announce(url: str) -> None:
    click.echo(url)
    tell("Serving the viewer. Press Ctrl-C to stop.")
    # With no display, `webbrowser` would take over the terminal with a text browser.
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
