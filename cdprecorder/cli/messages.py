"""Progress and warnings. They go to stderr, which leaves stdout to results."""

import click

from replay.printing import printable
from replay.terminal_text import one_line
from replay.urls import with_bare_urls


def tell(message: str) -> None:
    click.echo(one_line(printable(with_bare_urls(message))), err=True)


def warn(problem: str) -> None:
    tell(f"warning: {problem}")


def complain(problem: str) -> None:
    tell(f"error: {problem}")
