"""Help for a command with many options, under headings."""

import click

# A heading stands above its option, and covers those that follow.
_HEADINGS = {
    "--case": "Trials",
    "--tag": "Recording",
    "--browser": "Browser",
    "--output": "Report",
    "--against": "Regression gate",
    "--judge-model": "Judge",
    "--help": "Help",
}


class LongCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        heading = "Options"
        for parameter in self.get_params(ctx):
            heading = next((_HEADINGS[flag] for flag in parameter.opts if flag in _HEADINGS), heading)
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections.setdefault(heading, []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)
