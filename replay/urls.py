"""Parts of URLs that Chrome has already normalised.

`urllib.parse` refuses a host beside a placeholder's brackets, so this splits them itself.
"""

import re

_PARTS = re.compile(r"(?:blob:)?([a-z][a-z0-9+.-]*://)(?:[^/?#]*@)?([^/?#]*)([^#]*)")


def origin_of(url: str) -> str:
    """Empty for a URL that has no host, such as `about:blank`."""
    parts = _PARTS.match(url)
    return parts[1] + parts[2] if parts else ""


def path_and_query(url: str) -> str:
    parts = _PARTS.match(url)
    return parts[3] or "/" if parts else url
