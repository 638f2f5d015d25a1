import sys
from pathlib import Path

import click

from cdprecorder.cli.messages import say, tell, warn
from cdprecorder.cli.options import force_option
from cdprecorder.cli.paths import LOCATION
from replay.errors import InputError
from replay.files.locations import require_cassettes
from replay.packing.packing import Packed, pack
from replay.packing.unpacking import verify_pack
from replay.text.terminal import one_line
from replay.text.words import plural


@click.command("pack")
@click.argument("paths", metavar="CASSETTE_OR_DIR...", nargs=-1, required=True, type=LOCATION)
@click.option("-o", "--output", metavar="NAME.cassettes", type=LOCATION, help="The pack to write.")
@click.option("--delete", is_flag=True, help="Remove each source, once the pack is known to hold all of it.")
@force_option
@click.option("--list", "listing", is_flag=True, help="Print the members of these packs.")
@click.option(
    "--verify", is_flag=True, help="Read every byte of these packs. Exits with 1 if any is damaged."
)
def command(
    paths: tuple[Path, ...], output: Path | None, delete: bool, force: bool, listing: bool, verify: bool
) -> None:
    """Put many cassettes into one file, with what they share stored once.

    A pack is read as a folder is, and NAME.cassettes/RUN.cassette names one member.

    \b
    Examples:
      cdprecorder pack runs/ -o nightly.cassettes --delete
      cdprecorder pack nightly.cassettes more/ -o nightly.cassettes --force
      cdprecorder pack nightly.cassettes --verify
    """
    if bool(output) + listing + verify != 1 or (delete and not output):
        raise InputError("give one of -o NAME.cassettes, --list and --verify; --delete goes with -o")
    if output:
        tell_of(pack(paths, output, force=force, delete=delete), output)
    elif listing:
        say("\n".join(one_line(str(path)) for path in require_cassettes(paths)))
    else:
        problems = [problem for path in paths for problem in verify_pack(path)]
        say("\n".join(map(one_line, problems)) or "No damage.")
        sys.exit(bool(problems))


def tell_of(packed: Packed, output: Path) -> None:
    rulings = f" and {plural(packed.rulings, 'ruling')}" if packed.rulings else ""
    deleted = f"; deleted {plural(len(packed.deleted), 'file')}" if packed.deleted else ""
    count = plural(len(packed.members), "cassette")
    tell(f"Packed {count}{rulings} into {output} ({packed.size / 1e6:,.2f} MB){deleted}")
    for path in packed.damaged:
        warn(f"{path} is damaged, so its member has the same gaps")
    for path, reason in packed.kept.items():
        warn(f"kept {path}: {reason}")
