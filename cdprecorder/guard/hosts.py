"""Finding a host as the browser would. Behind a proxy, it leaves that to the proxy."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from yarl import URL

_RULES = "--host-resolver-rules="


class Hosts:
    def __init__(self, browser_arguments: Sequence[str]) -> None:
        given = [each.removeprefix(_RULES) for each in browser_arguments if each.startswith(_RULES)]
        rules = [rule.lower().split() for rule in "".join(given[-1:]).split(",")]
        self._excluded = [rule[1] for rule in rules if len(rule) == 2 and rule[0] == "exclude"]
        self._mapped = [(rule[1], rule[2]) for rule in rules if len(rule) == 3 and rule[0] == "map"]

    def address(self, host: str, port: int) -> tuple[str, int] | None:
        """None if the browser was told that there is no such host."""
        excluded = any(fnmatchcase(host, pattern) for pattern in self._excluded)
        for pattern, replacement in () if excluded else self._mapped:
            if fnmatchcase(host, pattern) or fnmatchcase(f"{host}:{port}", pattern):
                if replacement.endswith("notfound"):
                    return None
                mapped = URL(f"//{replacement}")
                host, port = mapped.raw_host or host, mapped.explicit_port or port
                break
        return "localhost" if host.endswith(".localhost") else host, port
