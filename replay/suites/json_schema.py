"""The JSON Schema of the suite format. `python -m replay.suites.json_schema` brings the shipped copy up to date."""

import json
from pathlib import Path

from replay.cassette.records import Json
from replay.suites.model import Suite

SCHEMA_FILE = Path(__file__).with_name("suite.schema.json")


def suite_schema() -> Json:
    schema = Suite.model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "cdprecorder suite"}


if __name__ == "__main__":
    SCHEMA_FILE.write_text(json.dumps(suite_schema(), indent=1) + "\n", encoding="utf-8")
