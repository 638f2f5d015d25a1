"""What commands print. Progress and warnings go to stderr, which leaves stdout to results."""

import click

from replay.text.terminal import one_line


def _printable(text: str, *, code: bool = False) -> str:
    from replay.cassette.redaction.printing import printable  # `--help` does not wait for it

    return printable(text, code=code)


def say(result: str) -> None:
    """For stdout, of text that is already safe for a terminal."""
    click.echo(_printable(result, code=True))


def tell(message: str) -> None:
    from replay.text.urls import with_bare_urls

    click.echo(one_line(_printable(with_bare_urls(message))), err=True)


def warn(problem: str) -> None:
    tell(f"warning: {problem}")


def complain(problem: str) -> None:
    tell(f"error: {problem}")
