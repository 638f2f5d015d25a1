"""Where one model is reached and with what credentials, from what was given and from the environment."""

import os
import re
import urllib.request
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import SplitResult, urlsplit

from replay.cassette.redaction.names import secrecy_of_header
from replay.cassette.redaction.variables import custom_headers
from replay.errors import InputError
from replay.models.providers import Provider, as_served_at, split_model

# These belong to clients of another API on the same server, so they lack the path of ours.
_SERVER_VARIABLES = ("GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class ModelEndpoint:
    """One role's model: the agent, the user and the judge can each have their own."""

    provider: Provider
    name: str
    base_url: str
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, model: str, base_url: str | None = None, api_key_env: str | None = None) -> "ModelEndpoint":
        """What is not given comes from the vendor's usual variables."""
        provider, name = split_model(model)
        base_url = _base_url(base_url, provider, model)
        variables = (api_key_env,) if api_key_env else provider.key_variables
        key = _value(first_set(variables))
        if api_key_env and not key:
            # Not named, as people paste the key itself here.
            raise InputError(
                f"the variable named for the key of {model} is not set; give a name, not the key"
            )
        if not key and provider.needs_key and base_url == provider.base_url:
            raise InputError(f"{model} needs a key in {' or '.join(variables)}")
        if not _fits_a_header(key):
            raise InputError(f"the key for {model} has a character that a header cannot hold")
        provider = as_served_at(urlsplit(base_url).hostname or "", name, provider)
        # They belong to the account of the usual key, and can hold credentials of their own.
        return cls(provider, name, base_url, key, {} if api_key_env else _headers(provider))

    @property
    def secrets(self) -> list[str]:
        """Without a scheme such as `Bearer`, which a server may leave out when it quotes one."""
        values = [value for name, value in self.headers.items() if secrecy_of_header(name)]
        return [secret for secret in (self.key, *(value.split(" ", 1)[-1] for value in values)) if secret]


def first_set(variables: Iterable[str]) -> str:
    """The name of the one that counts, or "" if none is set."""
    return next(filter(_value, variables), "")


def proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _fits_a_header(value: str) -> bool:
    return value.isascii() and value.isprintable()


def _headers(provider: Provider) -> dict[str, str]:
    given = [(variable, name, _value(variable)) for variable, name in provider.header_variables.items()]
    custom = provider.custom_headers_variable
    given += [(custom, name, value) for name, value in custom_headers(_value(custom))]
    for variable, name, value in given:
        if not (_HEADER_NAME.fullmatch(name) and _fits_a_header(value)):
            raise InputError(f"{variable} has a character that a header cannot hold")
    return {name.lower(): value for _, name, value in given if value}


def _base_url(given: str | None, provider: Provider, model: str) -> str:
    """A URL without a path gets the provider's usual one."""
    usual = urlsplit(provider.base_url)
    variable = "" if given else first_set(provider.base_url_variables)
    text = (given or _value(variable) or provider.base_url).strip()
    try:
        parts = (
            _bare_host(text, usual) if variable.endswith("_HOST") and "://" not in text else urlsplit(text)
        )
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in parts.netloc:
        raise InputError(f"the base URL for {model} must be an http or https URL without a user or password")
    path = parts.path.rstrip("/")
    if not path or variable in _SERVER_VARIABLES:
        path = path.removesuffix(usual.path) + usual.path
    return parts._replace(path=path).geturl()


def _bare_host(text: str, usual: SplitResult) -> SplitResult:
    """`host`, `host:port` or `:port`."""
    parts = urlsplit(f"{usual.scheme}://{text}")
    host = "" if parts.hostname else usual.hostname
    return parts._replace(netloc=f"{host}{parts.netloc}{'' if parts.port else f':{usual.port}'}")
