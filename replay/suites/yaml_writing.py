"""YAML as a person would write it, which `yaml_document` reads back unchanged."""

import json

import yaml

from replay.cassette.records import Json
from replay.suites.yaml_document import plain_value

_LONGEST_ONE_LINER = 100


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Json) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_data(self, data: Json) -> yaml.Node:
        node = super().represent_data(data)
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = _fits_one_line(data)
        elif isinstance(node, yaml.ScalarNode) and isinstance(data, str) and plain_value(data) != data:
            node.style = "'"  # such as `1e3`, which only YAML 1.2 takes for a number
        return node


def _fits_one_line(data: Json) -> bool:
    values = data.values() if isinstance(data, dict) else [data]
    lists_objects = any(
        isinstance(value, list) and any(isinstance(item, dict) for item in value) for value in values
    )
    return not lists_objects and len(json.dumps(data)) <= _LONGEST_ONE_LINER


def yaml_text(data: Json) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
