"""A suite may expect a password. The cassette does not hold it, so a report must not either."""

from replay.cassette.placeholders import OMITTED
from replay.cassette.records import Json
from replay.cassette.redaction.names import Secrecy, secrecy_of


def without_secrets(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(without_secrets, value))
    if isinstance(value, dict):
        return {
            key: OMITTED if _is_secret(key, item) else without_secrets(item) for key, item in value.items()
        }
    return value


def _is_secret(key: object, value: Json) -> bool:
    return isinstance(value, str) and secrecy_of(str(key)) in (Secrecy.PASSWORD, Secrecy.TOKEN)
