"""Whether the browser got to a site at all."""

from replay.cassette.reader import Cassette
from replay.cassette.records import Navigated, ToolAdded


def reached_a_site(cassette: Cassette) -> bool:
    return bool(cassette.of_kind(ToolAdded)) or any(
        not (page.failed or page.url.startswith("about:")) for page in cassette.of_kind(Navigated)
    )
