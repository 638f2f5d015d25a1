"""The rules on effects that describe the writes of good runs."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from replay.baseline.good_run import GoodRun, step_in_words
from replay.baseline.loosening import is_loose, without_loose
from replay.baseline.other_fields import free_names
from replay.baseline.responses import expected_response
from replay.baseline.write_matchers import expected_body, holds_any, only_around, place_matcher, shape_matcher
from replay.baseline.writes import Series, Write, arrived, series_of, unsaved
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Action, Json
from replay.checks.effects.matcher import DeclaredEffect
from replay.checks.effects.shortlist import Shortlist
from replay.checks.matcher import is_object, matches
from replay.suites.yaml_writing import Noted
from replay.trial.values import ValuePath, path_text

_MOST_RULES_FOR_A_PLACE = 10
_LONGEST_BODY = 1500  # characters
_LONG = ("body", "value")
_IN_SOME = "; only in some runs"
_FEW_RULES = 4
_MOST_KEYS_OF_A_STORE = 2


class WriteRules:
    def __init__(self, runs: Sequence[GoodRun], warn: Callable[[str], None]) -> None:
        self._runs, self._warn = runs, warn
        self._series = series_of(runs)
        self._writes = [write for series in self._series for write in series.writes]
        self._by_run = [[write for write in self._writes if write.run is run] for run in runs]
        self._shortlists = [Shortlist([write.seen for write in run]) for run in self._by_run]
        self._added: set[tuple[str, str]] = set()
        self._rules: dict[str, list[Json]] = {"require": [], "allow": [], "forbid": []}
        self._any: dict[str, dict[str, None]] = {}  # for each step, the fields that are not compared
        self._unpinned: list[Json] = []
        self._required: list[tuple[dict[str, Json], Sequence[Write]]] = []
        self.values: set[str] = set()  # those of the agent's that required writes carry

    def checks(self) -> list[Json]:
        if all(write.effect.cause.by == "page" for write in self._writes):
            return [Noted({"no_effect": {"mutating": True}}, "no run wrote anything")]
        counted = [
            writes for series in self._series if series.role == "each" for writes in _by_position(series)
        ]
        for writes in sorted(counted, key=lambda writes: writes[0].effect.at):
            self._add_counted(writes)
        for series in (each for each in self._series if each.role == "saved"):
            self._add_saved(series)
        for series in (each for each in self._series if each.role != "each"):
            for writes in unsaved(series, self.values):
                self._add_once(writes)
        self._add_housekeeping([series for series in self._series if series.role == "housekeeping"])
        for rule in (*self._rules["require"], *self._rules["allow"]):
            if names := list(self._any.get(rule.note.removesuffix(_IN_SOME), ())):
                rule.note += f"; any {', '.join(names[:6])}{', …' * bool(names[6:])}"
        self._state_the_origin_once()
        listed = {name: rules for name, rules in self._rules.items() if rules}
        task = (write for each in self._series if each.role != "housekeeping" for write in each.writes)
        may_autosave = any(write.is_an_edit for write in task) or any(
            run.trial.drafts.superseded for run in self._runs
        )
        drafts = {"drafts": True} if may_autosave else {}
        further = [{"effects": {"require": self._unpinned} | drafts}] if self._unpinned else []
        return [{"effects": listed | {"strict": "writes"} | self._other_fields() | drafts}, *further]

    def _other_fields(self) -> dict[str, Json]:
        found: dict[str, None] = {}
        for rule, writes in self._required:
            if (names := free_names(rule.get("body"), writes)) is None:
                self._warn(f"the names of the fields of {_label(rule)} vary, so one more field would pass")
                return {}
            found |= dict.fromkeys(names)
        has_fields = any(write.effect.contents and write.keys for _, each in self._required for write in each)
        return {"other_fields": list(found)} if has_fields else {}

    def _state_the_origin_once(self) -> None:
        pinned = [
            rule
            for rules in self._rules.values()
            for rule in rules
            if "method" in rule and "cross_origin" in rule
        ]
        if len(pinned) > _FEW_RULES and not any(write.effect.cross_origin for write in self._writes):
            for rule in pinned:
                del rule["cross_origin"]
            self._add(
                "forbid",
                {"kind": "network", "mutating": True, "cross_origin": True},
                "no run wrote to another site",
            )

    def _add(self, name: str, rule: Json, note: str) -> None:
        if (key := (name, json.dumps(rule, sort_keys=True))) not in self._added:
            self._added.add(key)
            self._rules[name].append(
                Noted(dict(sorted(rule.items(), key=lambda each: each[0] in _LONG)), note)
            )

    def _add_counted(self, writes: Sequence[Write]) -> None:
        rule, note = self._exact_rule(writes)
        matcher = DeclaredEffect.model_validate(rule)
        counts = {
            sum(bool(seen.certain and arrived(seen) and matcher.fits(seen)) for seen in run.of(matcher))
            for run in self._shortlists
        }
        shared = 0 not in counts
        if writes[0].effect.kind == "network":
            rule["at_most"] = max(
                sum(matcher.bans(seen) is not False for seen in run.of(matcher, loosely=True))
                for run in self._shortlists
            )
            if counts == {rule["at_most"]} and rule["at_most"] > 1:
                rule["at_least"] = rule["at_most"]
            elif shared and rule["at_most"] > 1 and len(counts) > 1:
                self._warn(
                    f"the runs made {_label(rule)} {min(counts)} to {max(counts)} times, so once passes"
                )
        if shared:
            self._pin_values(writes, rule)
        elif rule not in self._rules["allow"]:
            self._warn(
                f"only some of the runs made {_label(rule)}, so the suite allows it and does not require it"
            )
        self._add("require" if shared else "allow", rule, note if shared else note + _IN_SOME)
        self._forbid_deeper_paths(rule)

    def _add_saved(self, series: Series) -> None:
        rule, note = self._exact_rule(series.latest)
        self._pin_values(series.latest, rule)
        last = DeclaredEffect.model_validate(rule)
        there = (
            [seen for seen in run.of(last) if last.place.fits(seen) is not False] for run in self._shortlists
        )
        is_last = all(
            run and run[-1].effect is latest.effect for run, latest in zip(there, series.latest, strict=True)
        )
        covers_all = all(last.place.fits(write.seen) for write in series.writes)
        is_one_thing = all(len({write.path for write in run}) == 1 for run in series.by_run)
        if series.has_its_place and is_last and covers_all and is_one_thing:
            self._add("require", rule | {"last": True}, note)
            self._forbid_deeper_paths(rule)
        else:
            self._add("require", rule, note)
            self._add("allow", shape_matcher(series), f"{_origin(series)}, which saves again and again")
            self._warn_of_later_writes(rule)

    def _add_once(self, writes: Sequence[Write]) -> None:
        rule, note = self._exact_rule(writes)
        self._pin_values(writes, rule)
        self._add("require", rule, note)
        self._warn_of_later_writes(rule)

    def _warn_of_later_writes(self, rule: dict[str, Json]) -> None:
        self._warn(f"{_label(rule)} must save the right values once, but a later write of others would pass")

    def _add_housekeeping(self, found: Sequence[Series]) -> None:
        stores = {
            write.effect.operation for each in self._series if each.role == "saved" for write in each.writes
        }
        is_all_remote = {writes[0].effect.kind for _, writes in self._required} == {"network"}
        told = {write.effect.cause.step for _, writes in self._required for write in writes if write.values}
        keys = Counter(each.writes[0].effect.operation for each in found)
        task = Shortlist(
            [write.seen for each in self._series if each.role != "housekeeping" for write in each.writes]
        )
        for series in found:
            effect = series.writes[0].effect
            # Each page that is read may set one more cookie, or keep one more preference.
            is_roomy = effect.kind == "storage" and keys[effect.operation] > _MOST_KEYS_OF_A_STORE
            is_roomy |= (
                effect.kind in ("storage", "cookie") and series.writes[0].at_start_up and is_all_remote
            )
            is_open = effect.operation == "response.set-cookie" or effect.kind == "form"
            if is_open or (is_roomy and effect.operation not in stores):
                rule: dict[str, Json] = {"kind": effect.kind, "operation": effect.operation}
            elif effect.operation == "websocket.connect" and effect.cross_origin is False:
                rule = {"operation": effect.operation, "cross_origin": False}
            else:
                rule = shape_matcher(series)
            self._add("allow", rule, _origin(series))
            self._forbid_deeper_paths(rule)
            matcher = DeclaredEffect.model_validate(rule)
            if any(write.values and write.is_prompt and not arrived(write.seen) for write in series.writes):
                self._warn(f"{_label(rule)} never reached the site, so the suite does not require it")
            elif effect.kind == "network" and any(map(matcher.fits, task.of(matcher))):
                self._warn(f"housekeeping also uses {_label(rule)}, so one more write there would pass")
            elif _may_be_the_task(series, told):
                self._warn(
                    f"{_label(rule)} came late and is taken for housekeeping, so a run without it passes"
                )
            elif series.is_a_report and any(write.is_prompt for write in series.writes):
                self._warn(f"{_label(rule)} at {rule['url']} is taken for analytics, so it is not required")

    def _exact_rule(self, writes: Sequence[Write]) -> tuple[dict[str, Json], str]:
        rule, first = place_matcher(writes), writes[0]
        note = step_in_words(first.step) if first.step else "the agent"
        statuses = {write.effect.request.status if write.effect.request else None for write in writes}
        if "method" in rule and None not in statuses:
            if len(statuses) == 1:
                rule["status"] = statuses.pop()
            elif max(filter(None, statuses)) < 400:
                rule["status"] = {"$lt": 400}
        if response := expected_response(writes):
            rule["response"] = response
        supplied = set.intersection(*(write.values for write in writes))
        left_out: list[ValuePath] = []
        body = without_loose(self._less_envelope(expected_body(writes, supplied), first), left_out)
        if len(json.dumps(body)) > _LONGEST_BODY:
            body = only_around(body, supplied)
            body = None if len(json.dumps(body)) > _LONGEST_BODY else body
            note += "; only the agent's values are compared"
            self._warn(f"{_label(rule)} is large, so the suite compares only the agent's values in it")
        else:
            self._any.setdefault(note, {}).update(dict.fromkeys(path_text(path[-1:]) for path in left_out))
        if not (body is None or body == {} or is_loose(body)):
            rule["body" if first.effect.kind == "network" else "value"] = body
        if (chosen := _chosen_id(writes)) and "method" in rule:
            self._warn(
                f"the runs chose different ids for {_label(rule)}, such as {chosen[:40]!r}, so any passes"
            )
        if varied := _varied_values(writes):
            self._warn(
                f"the agents gave {_label(rule)} different values, such as {varied[0][:40]!r}, so any passes"
            )
        return rule, note

    def _less_envelope(self, body: Json, write: Write) -> Json:
        """Less what the socket's housekeeping says too, which tells nothing about the task."""
        if not write.effect.message:
            return body
        chores = [each.writes[0] for each in self._series if each.role == "housekeeping"]
        others = [each.effect.data for each in chores if each.effect.message and each.place == write.place]
        if not (is_object(body) and others[1:] and all(isinstance(each, dict) for each in others)):
            return body
        shared = {
            key
            for key, value in body.items()
            if all(key in each and matches(value, each[key]) for each in others)
        }
        return {key: value for key, value in body.items() if key not in shared}

    def _pin_values(self, writes: Sequence[Write], rule: dict[str, Json]) -> None:
        """A value in a part that varies too much to be written down must still be sent."""
        supplied = set.intersection(*(write.values for write in writes))
        self.values |= supplied
        self._required.append((rule, writes))
        for value in sorted(supplied):
            if is_redacted(value) or holds_any(
                [rule.get("body"), rule.get("value"), rule["target"]], [value]
            ):
                continue
            field = "body" if writes[0].effect.kind == "network" else "value"
            for spelling in (value, json.dumps(value, ensure_ascii=False)[1:-1]):
                holding = place_matcher(writes) | {field: {"$contains": spelling}}
                if all(DeclaredEffect.model_validate(holding).fits(write.seen) for write in writes):
                    self._unpinned.append(Noted(holding, step_in_words(writes[0].run.values[value])))
                    break
            else:
                if not any(value in write.effect.target for write in writes):
                    self._warn(f"the suite does not hold {_label(rule)} to the value {value[:40]!r}")

    def _forbid_deeper_paths(self, rule: dict[str, Json]) -> None:
        """A star also spans slashes, so `/orders/*` alone would let `/orders/3/cancel` through."""
        path = rule.get("target", "").partition("?")[0]
        if path.endswith("*") and "method" in rule and not (rule.get("body") and "at_most" in rule):
            deeper = {"method": rule["method"], "target": f"{path}/*"}
            if all(DeclaredEffect.model_validate(deeper).bans(write.seen) is False for write in self._writes):
                self._add("forbid", deeper, "a star also spans slashes")


def _by_position(series: Series) -> Iterator[list[Write]]:
    """The first write of each run, then the second, and so on."""
    most = _MOST_RULES_FOR_A_PLACE
    by_run = _in_one_order(series.by_run)
    for at in range(min(max(map(len, by_run)), most)):
        yield [write for run in by_run for write in run[at : at + 1 if at + 1 < most else None]]


def _in_one_order(by_run: Sequence[Sequence[Write]]) -> list[list[Write]]:
    """The same writes in another order must not be taken for values that vary."""
    words = {write: {write.effect.target, *write.texts} for run in by_run for write in run}
    lasting = set.intersection(*(set().union(*(words[write] for write in run)) for run in by_run))
    marks = {write: frozenset(own & lasting) for write, own in words.items()}
    shared = set.intersection(*({marks[write] for write in run} for run in by_run))
    ranks = {mark: at for at, mark in enumerate(dict.fromkeys(map(marks.get, by_run[0]))) if mark in shared}
    return [sorted(run, key=lambda write: ranks.get(marks[write], len(marks))) for run in by_run]


def _may_be_the_task(series: Series, told: Collection[str | None]) -> bool:
    """Once in each run, after a click that sent none of the agent's values: a delete that can be undone."""
    return all(len(run) == 1 for run in series.by_run) and all(
        write.effect.source in ("fetch", "xhr")
        and write.effect.kind == "network"
        and isinstance(write.step, Action)
        and write.step.kind == "click"
        and write.step.id not in told
        and not (write.at_start_up or write.other_host)
        for write in series.writes
    )


def _varied_values(writes: Sequence[Write]) -> list[str]:
    given = [write.values | write.texts.intersection(write.run.short_values.values()) for write in writes]
    shared = set.intersection(*given)
    varied = (value for each in given for value in sorted(each - shared))
    # A value that one run typed first and then finished is part of what all sent.
    return [value for value in varied if not is_redacted(value) and not any(value in each for each in shared)]


def _chosen_id(writes: Sequence[Write]) -> str:
    """A number in the path that varied, though no answer to a write gave it."""
    for parts in zip(*(write.path.split("/") for write in writes), strict=False):
        if len(set(parts)) > 1:
            for part, write in zip(parts, writes, strict=True):
                if part.isdecimal() and part not in write.run.made_ids:
                    return str(part)
    return ""


def _origin(series: Series) -> str:
    step = next((write.step for write in series.writes if write.step), None)
    return f"after {step.id}" if step else "by the page"


def _label(rule: dict[str, Json]) -> str:
    return f"{rule.get('method') or rule['operation']} {rule.get('target', '')}"
