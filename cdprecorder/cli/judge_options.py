"""The judge's options, which reach a command as one argument, `judging`."""

import functools
from collections.abc import Callable
from typing import Any

import click

from replay.judge.settings import MOST_VOTES, Judging

_OPTIONS = (
    click.option("--judge-model", "judge_models", metavar="PROVIDER:NAME", multiple=True,
                 help="Ask this model for the rulings that are not stored yet. Repeatable."),
    click.option("--judge-votes", metavar="N", type=click.IntRange(1, MOST_VOTES),
                 help="Ask each judge this many times. [default: the suite's, or 1]"),
    click.option("--judge-base-url", metavar="URL", help="Reach the judge here instead of at its vendor."),
    click.option("--judge-api-key-env", metavar="VARIABLE", help="Read the judge's key from this variable."),
    click.option("--judge-concurrency", metavar="N", type=click.IntRange(1), default=Judging.concurrency,
                 show_default=True, help="The most requests to the judge at one time."),
    click.option("--rejudge", is_flag=True, help="Ask again, and replace the stored replies."),
)  # fmt: skip


def judge_options(command: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(command)
    def bundled(*, rejudge: bool, **given: Any) -> Any:
        own = {
            name.removeprefix("judge_"): given.pop(name) for name in list(given) if name.startswith("judge_")
        }
        judging = Judging(**own, rejudge=rejudge, announce=functools.partial(click.echo, err=True))
        return command(**given, judging=judging)

    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), bundled)
