"""A suite may expect a password. The cassette does not hold it, so a report must not either."""

from replay.cassette.placeholders import OMITTED
from replay.cassette.records import Json
from replay.cassette.redaction.names import Secrecy, secrecy_under


def without_secrets(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(without_secrets, value))
    if isinstance(value, dict):
        return {key: under(key, item) for key, item in value.items()}
    return value


def under(key: object, value: Json) -> Json:
    """`value` as it may be shown, if it stands under `key`."""
    if secrecy_under(str(key), value) not in (Secrecy.PASSWORD, Secrecy.TOKEN):
        return without_secrets(value)
    if isinstance(value, list):
        return [under(key, item) for item in value]
    operands = {"$contains", "$pattern"} & value.keys() if isinstance(value, dict) else ()
    return OMITTED if operands or type(value) in (str, int) else without_secrets(value)
