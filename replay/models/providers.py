"""Where a model lives. A provider that speaks one of the wire formats is one line of `PROVIDERS`."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from replay.cassette.records import ModelApi
from replay.errors import InputError


class Provider(NamedTuple):
    api: ModelApi
    base_url: str
    base_url_variable: str
    key_variables: tuple[str, ...]
    limit_field: str = "max_tokens"  # what it calls the limit on output
    takes_seed: bool = False
    needs_key: bool = True


_OPENAI = ("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
_GOOGLE = "https://generativelanguage.googleapis.com/v1beta/openai"
PROVIDERS = {
    "openai": Provider("chat", *_OPENAI, "max_completion_tokens", takes_seed=True),
    "openai-responses": Provider("responses", *_OPENAI, "max_output_tokens"),
    "anthropic": Provider("messages", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)),
    "google": Provider("chat", _GOOGLE, "GOOGLE_GEMINI_BASE_URL", ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
    "ollama": Provider("chat", "http://127.0.0.1:11434/v1", "OLLAMA_BASE_URL", ("OLLAMA_API_KEY",),
                       takes_seed=True, needs_key=False),
}  # fmt: skip


def split_model(model: str) -> tuple[Provider, str]:
    provider, _, name = model.partition(":")
    if provider not in PROVIDERS or not name.strip():
        raise InputError(f"{model!r} is not PROVIDER:NAME, with a provider among: {', '.join(PROVIDERS)}")
    return PROVIDERS[provider], name


@dataclass(frozen=True)
class Endpoint:
    """One role's model: the agent, the user and the judge can each have their own."""

    provider: Provider
    name: str
    base_url: str
    key: str = field(default="", repr=False)

    @classmethod
    def of(cls, model: str, base_url: str | None = None, api_key_env: str | None = None) -> "Endpoint":
        """What is not given comes from the vendor's usual variables."""
        provider, name = split_model(model)
        base_url = _complete(
            base_url or os.environ.get(provider.base_url_variable) or provider.base_url, provider, model
        )
        variables = (api_key_env,) if api_key_env else provider.key_variables
        key = next(filter(None, (os.environ.get(variable, "").strip() for variable in variables)), "")
        if api_key_env and not key:
            # Not named, as people paste the key itself here.
            raise InputError(
                f"the variable named for the key of {model} is not set; give a name, not the key"
            )
        if not key and provider.needs_key and base_url == provider.base_url:
            raise InputError(f"{model} needs a key in {' or '.join(variables)}")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"the key for {model} has a character that a header cannot hold")
        return cls(provider, name, base_url, key)


def _complete(base_url: str, provider: Provider, model: str) -> str:
    """A bare host gets the provider's usual path."""
    try:
        parts = urlsplit(base_url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in parts.netloc:
        raise InputError(f"the base URL for {model} must be an http or https URL without a user or password")
    return parts._replace(path=parts.path.rstrip("/") or urlsplit(provider.base_url).path).geturl()
