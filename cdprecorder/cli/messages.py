"""What commands print. Progress and warnings go to stderr, which leaves stdout to results."""

import click

from replay.printing import printable
from replay.terminal_text import one_line
from replay.urls import with_bare_urls


def say(result: str) -> None:
    """For stdout, of text that is already safe for a terminal."""
    click.echo(printable(result, code=True))


def tell(message: str) -> None:
    click.echo(one_line(printable(with_bare_urls(message))), err=True)


def warn(problem: str) -> None:
    tell(f"warning: {problem}")


def complain(problem: str) -> None:
    tell(f"error: {problem}")
