"""Prints the table of docs/clients.md: `python -m tests.clients [PACKAGE...]`. Exits with 1 if a cell fails."""

import shutil
import subprocess
import sys

from tests.benchmarks.harness import ROOT
from tests.clients.catalogue import CLIENTS
from tests.clients.cells import COLUMNS, Run, Wrong
from tests.clients.installs import version_of
from tests.support.model_server import ModelServer
from tests.support.site import Site

FAILS = "**fails**"


def cells_of(client):
    folder = ROOT / ".bench/clients-runs" / client.package.replace("/", "-")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    cells = []
    with Site() as site, ModelServer() as model:
        run = Run(client, site, model, folder)
        for column, check in COLUMNS.items():
            try:
                cells.append("not run" if cells[:1] == [FAILS] else check(run) or "yes")
            except (Wrong, subprocess.TimeoutExpired) as fault:
                print(f"{client.package}, {column} (files in {folder}): {fault}", file=sys.stderr)
                cells.append(FAILS)
    return cells


def row(*cells):
    return f"| {' | '.join(cells)} |"


def main(*names):
    known = {client.package: client for client in CLIENTS}
    if unknown := set(names) - known.keys():
        sys.exit(f"no client {', '.join(unknown)}; choose from {', '.join(known)}")
    lines = [row("Package", "Version", "Model API", *COLUMNS), "|---" * (3 + len(COLUMNS)) + "|"]
    for name in names or known:
        cells = cells_of(known[name])
        lines.append(row(f"`{name}`", version_of(name), known[name].api, *cells))
    print(table := "\n".join(lines))
    sys.exit(FAILS in table)


main(*sys.argv[1:])
