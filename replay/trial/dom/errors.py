from replay.errors import InputError


class SelectorError(InputError):
    """The selector is malformed, or asks what a recording cannot answer."""


class RedactedAttribute(SelectorError):
    """The selector is sound, but its result depends on a value that was redacted."""
