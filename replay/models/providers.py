"""The providers, and the variables that their official clients read."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from replay.errors import InputError


class Provider(NamedTuple):
    api: str  # the name of its wire format's module in `formats`
    base_url: str
    base_url_variables: tuple[str, ...]  # of these, and of the keys', the first that is set counts
    key_variables: tuple[str, ...]
    header_variables: Mapping[str, str] = {}  # each with the header that it fills
    custom_headers_variable: str = ""  # holds a `Name: value` on each line
    limit_field: str = "max_tokens"  # what it calls the limit on output
    takes_seed: bool = False
    needs_key: bool = True
    tapped: bool = False  # the model tap takes over its first base URL variable
    unsigned_call: Mapping[str, object] = {}  # what it needs in a call that its model did not make


_OPENAI = Provider(
    "chat", "https://api.openai.com/v1", ("OPENAI_BASE_URL",), ("OPENAI_API_KEY",),
    {"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"}, "OPENAI_CUSTOM_HEADERS",
)  # fmt: skip
_OPENAI_CHAT = _OPENAI._replace(limit_field="max_completion_tokens", takes_seed=True)
_GOOGLE = Provider(
    "chat", "https://generativelanguage.googleapis.com/v1beta/openai", ("GOOGLE_GEMINI_BASE_URL",),
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    unsigned_call={"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}},
)  # fmt: skip
PROVIDERS = {
    "openai": _OPENAI_CHAT._replace(tapped=True),
    "openai-chat": _OPENAI_CHAT,
    "openai-responses": _OPENAI._replace(api="responses", limit_field="max_output_tokens"),
    "anthropic": Provider("messages", "https://api.anthropic.com", ("ANTHROPIC_BASE_URL",),
                          ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
                          custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS", tapped=True),
    "google": _GOOGLE,
    "ollama": Provider("chat", "http://127.0.0.1:11434/v1", ("OLLAMA_BASE_URL", "OLLAMA_HOST"),
                       ("OLLAMA_API_KEY",), takes_seed=True, needs_key=False),
}  # fmt: skip
# We never ask these ourselves, so their formats need only a `Reader`.
ONLY_TAPPED = {"gemini": _GOOGLE._replace(api="gemini", base_url="https://generativelanguage.googleapis.com")}


def split_model(model: str) -> tuple[Provider, str]:
    provider, _, name = model.partition(":")
    if provider not in PROVIDERS or not name.strip():
        raise InputError(f"{model!r} is not PROVIDER:NAME, with a provider among: {', '.join(PROVIDERS)}")
    return PROVIDERS[provider], name


def as_served_at(host: str, model: str, provider: Provider) -> Provider:
    """`openai` means any server of Chat Completions, but two vendors have needs of their own."""
    if provider is not PROVIDERS["openai"]:
        return provider
    # OpenAI's current models take tools only through Responses, also behind a gateway.
    gpt = re.match(r"gpt-(\d)(?:\.(\d+))?\b", model)
    if f".{host}".endswith(".api.openai.com") or (gpt and (int(gpt[1]), int(gpt[2] or 0)) >= (5, 6)):
        return PROVIDERS["openai-responses"]
    if host == "generativelanguage.googleapis.com":
        return provider._replace(takes_seed=False, unsigned_call=_GOOGLE.unsigned_call)
    return provider


def tapped_providers() -> dict[str, Provider]:
    return {name: provider for name, provider in PROVIDERS.items() if provider.tapped} | ONLY_TAPPED
