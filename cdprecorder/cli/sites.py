"""The rule for commands that call a site's tools by themselves."""

import click
from yarl import URL

from cdprecorder.proxy.access import is_loopback
from replay.errors import InputError
from replay.text.urls import bare_url, require_whole_url

allow_remote_option = click.option(
    "--allow-remote", is_flag=True, help="Allow a site that is not on this machine."
)


def check_site(url: str, *, allow_remote: bool) -> None:
    require_whole_url(url)
    try:
        host = URL(url).host if url.startswith(("http://", "https://")) else None
    except ValueError:
        host = None
    if not host:
        raise InputError(f"{bare_url(url)} is not an http:// or https:// URL")
    if not (allow_remote or is_loopback(host) or host.endswith(".localhost")):
        raise InputError(
            f"{host} is not on this machine, and calling its tools may write; pass --allow-remote"
        )
