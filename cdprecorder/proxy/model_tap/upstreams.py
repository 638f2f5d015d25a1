"""Where the model tap forwards to. That is settled when it starts, and no request can change it."""

import base64
import os
import re
import urllib.request
from dataclasses import dataclass
from urllib.parse import unquote

from yarl import URL

from replay.errors import InputError
from replay.models.endpoint import proxy_for
from replay.models.providers import tapped_providers

_LITELLM_VARIABLES = {"openai": "OPENAI_API_BASE", "anthropic": "ANTHROPIC_API_BASE"}
_PARENT = re.compile(r"(?:^|[/\\])\.\.(?:$|[/\\;])")


@dataclass(frozen=True)
class Upstream:
    variable: str
    base: URL
    proxy: str | None
    is_the_vendors: bool = False  # the variable was not set, or was set to what it means when it is not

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


def read_upstreams() -> dict[str, Upstream]:
    """By the name that each has in the tap's paths."""
    upstreams: dict[str, Upstream] = {}
    for name, provider in tapped_providers().items():
        variable, usual = provider.base_url_variables[0], URL(provider.base_url)
        variables = {name: variable}
        if name in _LITELLM_VARIABLES:
            variables[f"litellm-{name}"] = _LITELLM_VARIABLES[name]
        bases = {each: base for each in variables if (base := _base_url(variables[each]))}
        # LiteLLM prefers the OpenAI variable that we add, so that one must lead where its own did.
        bases.setdefault(name, bases.get("litellm-openai", usual))
        upstreams |= {
            each: Upstream(variables[each], base, proxy_for(str(base)), base == usual)
            for each, base in bases.items()
        }
    return upstreams


def _base_url(variable: str) -> URL | None:
    if not (value := os.environ.get(variable, "").strip()):
        return None
    try:
        url = URL(value)
        if url.scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise InputError(f"{variable} is not an http:// or https:// URL; correct it, or use --no-model-tap")


def proxy_exemption(host: str) -> dict[str, str]:
    """The variables that keep an agent from asking the user's proxy for the tap, which it cannot reach."""
    proxies = urllib.request.getproxies_environment()
    exempt = proxies.get("no", "")
    if proxies.keys().isdisjoint({"http", "https", "all"}) or exempt == "*":
        return {}
    return dict.fromkeys(("NO_PROXY", "no_proxy"), f"{exempt},{host}".lstrip(","))
