"""Where the model tap forwards to. That is settled when it starts, and no request can change it."""

import base64
import os
import re
import urllib.request
from dataclasses import dataclass
from urllib.parse import unquote

from yarl import URL

from replay.errors import InputError

_VENDORS = {"OPENAI_BASE_URL": "https://api.openai.com/v1", "ANTHROPIC_BASE_URL": "https://api.anthropic.com"}
_NAMES = {
    "OPENAI_BASE_URL": "openai",
    "ANTHROPIC_BASE_URL": "anthropic",
    "OPENAI_API_BASE": "litellm-openai",
    "ANTHROPIC_API_BASE": "litellm-anthropic",
}
_PARENT = re.compile(r"(?:^|[/\\])\.\.(?:$|[/\\;])")


@dataclass(frozen=True)
class Upstream:
    variable: str
    base: URL
    proxy: str | None

    @property
    def base_path(self) -> str:
        return self.base.raw_path.rstrip("/")

    @property
    def headers(self) -> dict[str, str]:
        """Credentials in the base URL, which the agent no longer sees."""
        if self.base.user is None and self.base.password is None:
            return {}
        pair = f"{self.base.user or ''}:{self.base.password or ''}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}

    def holds(self, path: str) -> bool:
        """Whether a raw path stays under the base URL, even on a server that decodes it twice."""
        return f"{path}/".startswith(f"{self.base_path}/") and not _PARENT.search(unquote(unquote(path)))

    def url(self, path: str, query: str) -> URL:
        return URL.build(
            scheme=self.base.scheme,
            authority=self.base.origin().raw_authority,
            path=path,
            query_string="&".join(filter(None, [self.base.raw_query_string, query])),
            encoded=True,
        )


def read_upstreams(only: str | None = None) -> dict[str, Upstream]:
    """By the name that each has in the tap's paths. `only` is a local server that takes the place of all."""
    if only:
        paths = {variable: "v1" * variable.startswith("OPENAI") for variable in _NAMES}
        return {
            name: Upstream(variable, URL(only) / paths[variable], None) for variable, name in _NAMES.items()
        }
    given = {variable: value for variable in _NAMES if (value := os.environ.get(variable, "").strip())}
    bases = {variable: _base_url(variable, value) for variable, value in given.items()}
    # LiteLLM prefers the variable that we add, so that one must lead where its own did.
    if "OPENAI_API_BASE" in bases:
        bases.setdefault("OPENAI_BASE_URL", bases["OPENAI_API_BASE"])
    bases = {variable: URL(url) for variable, url in _VENDORS.items()} | bases
    return {_NAMES[variable]: Upstream(variable, base, _proxy_for(base)) for variable, base in bases.items()}


def _base_url(variable: str, value: str) -> URL:
    try:
        url = URL(value)
        if url.scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise InputError(f"{variable} is not an http:// or https:// URL; correct it, or use --no-model-tap")


def _proxy_for(url: URL) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.host_port_subcomponent or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def proxy_exemption(host: str) -> dict[str, str]:
    """The variables that keep an agent from asking the user's proxy for the tap, which it cannot reach."""
    proxies = urllib.request.getproxies_environment()
    exempt = proxies.get("no", "")
    if proxies.keys().isdisjoint({"http", "https", "all"}) or exempt == "*":
        return {}
    return dict.fromkeys(("NO_PROXY", "no_proxy"), f"{exempt},{host}".lstrip(","))
