"""The JSON Schema of the suite format, for editors."""

from replay.cassette.records import Json
from replay.suites.model import Suite


def suite_schema() -> Json:
    schema = Suite.model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "cdprecorder suite"}
