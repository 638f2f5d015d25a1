"""One matcher that fits several writes."""

import re
from collections.abc import Collection, Sequence
from functools import partial

from replay.baseline.loosening import ANY, loosened, target_glob
from replay.baseline.writes import NAME, Series, Write
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.effects.bodies import read_as
from replay.checks.matcher import is_object
from replay.trial.values import leaves, unpacked

_MOST_NAMES = 3
_VERB = re.compile(r"(?:action|type|method|op|operation|cmd|command|event)$", re.IGNORECASE)


def place_matcher(writes: Sequence[Write]) -> dict[str, Json]:
    first, effect = writes[0], writes[0].effect
    is_http = effect.kind == "network" and effect.method == effect.operation
    # A form that is posted, or a link with a token, is a navigation too.
    needs_kind = not is_http or any(write.effect.source == "document" for write in writes)
    rule: dict[str, Json] = (
        {"kind": effect.kind} if needs_kind and "websocket" not in effect.operation else {}
    )
    rule["method" if is_http else "operation"] = effect.operation
    rule["target"] = target_glob([write.run.sample(write.effect.target) for write in writes]).strip() or "*"
    if effect.message:  # the rule on its `websocket.connect` holds it to its host
        rule["target"] = re.sub(r"\?.*", "?*", re.sub(r"^[^/]*//[^/]*", "*", rule["target"]))
    if host := first.other_host:
        rule["url"] = host
    elif is_http and all(write.effect.cross_origin is False for write in writes):
        rule["cross_origin"] = False
    if name := first.graphql_name:
        rule["graphql"] = name
    return rule


def shape_matcher(series: Series) -> dict[str, Json]:
    """Its place, and the names in it, which say what kind of message it is."""
    writes = series.writes
    rule = place_matcher(writes)
    is_told = series.is_a_report or all(write.effect.source == "beacon" for write in writes)
    if is_told and series.has_its_place and not (writes[0].graphql_name or any(map(_asks, writes))):
        # What it reports is new on each page.
        return rule | {"target": re.sub(r"\?.*", "?*", rule["target"])}
    if writes[0].effect.kind != "network" or "graphql" in rule or not all(write.keys for write in writes):
        return rule
    keys = [
        key
        for key in writes[0].effect.data
        if not is_redacted(key) and all(key in each.keys for each in writes)
    ]
    names: dict[str, Json] = {}
    for key in keys:
        words = {str(word) if isinstance(word := write.effect.data[key], str) else "" for write in writes}
        is_a_choice = len(words) == 1 or len(words) <= min(_MOST_NAMES, len(writes) // 2)
        if is_a_choice and all(NAME.fullmatch(word) and word not in writes[0].run.values for word in words):
            choices = "|".join(sorted(word.replace(".", r"\.") for word in words))
            names[key] = words.pop() if len(words) == 1 else {"$pattern": f"^({choices})$"}
    if not names and not series.has_its_place:
        names = dict.fromkeys(keys, ANY)
    # Beside the word for what it does, the others tend to say which page it is on.
    verbs = [key for key in names if _VERB.search(key) and series.has_its_place]
    body = {key: names[key] for key in (verbs or list(names))[:_MOST_NAMES]}
    return rule | ({"body": body} if body and is_object(body) else {})


def _asks(write: Write) -> bool:
    """On the site itself, a beacon's `action` may do anything that a form's can."""
    return not write.other_host and any(_VERB.search(key) for key, _ in write.names)


def expected_body(writes: Sequence[Write], supplied: Collection[str]) -> Json:
    effects = [write.effect for write in writes]
    if any(
        effect.payload is None or (effect.contents and effect.contents.text is None) for effect in effects
    ):
        return None
    bodies = [unpacked(write.data) for write in writes]
    contents = [effect.contents for effect in effects if effect.contents]
    if writes[0].graphql_name and not any(each.is_multipart for each in contents):
        operations = (operation for each in contents for operation in each.operations or ())
        # The text of an operation may be reworded, unless it holds the arguments.
        kept = ("variables", "query") if any(each.has_literals for each in operations) else ("variables",)
        bodies = [
            {key: body[key] for key in kept if key in body} if isinstance(body, dict) else body
            for body in bodies
        ]
    if not all(isinstance(body, dict | list) for body in bodies):
        # A multipart body that cannot be read has a boundary that is new each time.
        if any(each.is_multipart for each in contents) or not any(effect.payload for effect in effects):
            return None
        bodies = [read_as("", effect) for effect in effects]
    return loosened([write.run.sample(body) for write, body in zip(writes, bodies, strict=True)], supplied)


def holds_any(expected: Json, values: Collection[str]) -> bool:
    texts = (str(leaf).replace("\\", "") for _, leaf in leaves(expected))
    return any(value.replace("\\", "") in text for text in texts for value in values)


def only_around(expected: Json, supplied: Collection[str], *, beside: bool = True) -> Json:
    """The agent's values, the length of each list on the way, and the short fields `beside` them."""
    within = partial(only_around, supplied=supplied, beside=beside)
    if isinstance(expected, list):
        return [within(item) if holds_any(item, supplied) else ANY for item in expected]
    if not is_object(expected):
        return expected
    return {
        key: within(item)
        for key, item in expected.items()
        if holds_any(item, supplied)
        or (beside and not isinstance(item, dict | list) and len(str(item)) <= 40)
    }
