"""Our HTML pages' templates. They share one theme, and escape whatever they are given."""

import functools
import shlex

import jinja2

from replay.text.terminal import one_line


@functools.cache
def template(package: str, name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (package, "replay.reports")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(text=one_line, shell=shlex.quote)
    return environment.get_template(name)
