"""The violations that rules on effects find, under Effectprint's codes."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from replay.cassette.records import Gap, Subject
from replay.checks.effects.matcher import Declared, Observed
from replay.checks.effects.nearest import Miss, nearest
from replay.checks.effects.remedies import ignore_line, start_page_advice
from replay.checks.effects.rules import EffectRules
from replay.checks.effects.scope import Traffic
from replay.checks.effects.shortlist import Shortlist
from replay.checks.effects.subjects import name_of_effect, name_of_matcher
from replay.checks.effects.surplus import surplus
from replay.checks.evidence import Evidence
from replay.checks.explaining import Fault
from replay.checks.finding import Finding
from replay.checks.matcher import shown
from replay.checks.suite_secrets import under
from replay.checks.truth import Truth, all_hold, any_holds, negated
from replay.text.words import plural
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.steps import end_of
from replay.verdicts import Violation

_MOST_IN_A_MESSAGE = 3
_OFFENCES = {
    "READ_ONLY_MUTATION": "is a write by a read-only tool",
    "FORBIDDEN_EFFECT": "is forbidden",
    "UNDECLARED_EFFECT": "is not declared",
}


class Findings:
    """Collects what rules find in one trial, and says whether they hold."""

    def __init__(self, evidence: Evidence) -> None:
        self._source, self.trial = evidence, evidence.unread
        self.traffic = Traffic(evidence.settings.reads, evidence.settings.ignore)
        self._unsettled_effects: list[Effect] = []
        self._told_already: set[int] = set()  # violations by an effect that has been set beside its rule
        self._compared: set[Effect] = set()
        self._first_unsettled = False
        self._open_seen_until: dict[tuple[str, bool], float] = {}
        self._violations: list[Violation] = []
        self._subjects: list[str] = []  # one for each violation
        self._harms: list[str] = []
        self._doubts: list[tuple[str, list[str]]] = []
        self._evidence: list[str] = []

    def doubt(self, message: str, *evidence: str) -> None:
        self._doubts.append((message, list(evidence)))

    def doubt_gaps(self, *subjects: Subject, start: float = 0) -> bool:
        """For what is absent. Work that was still pending did not happen, so it excuses nothing."""
        if gaps := [gap for gap in self._source.gaps(*subjects, start=start) if gap.cause != "pending_work"]:
            self.doubt(f"evidence may be missing: {self._source.blame(gaps[0])}")
        return bool(gaps)

    def violation(
        self, code: str, message: str, evidence: list[str], tool: str | None, subject: str = ""
    ) -> None:
        self._subjects.append(": ".join(filter(None, [tool, subject or code.lower().replace("_", " ")])))
        violation = Violation(code, message, list(dict.fromkeys(evidence)), tool)
        if offered := next((each for each in self.trial.tools if each.name == tool and each.script), None):
            violation.script, violation.line = str(offered.script).partition("?")[0], offered.line
        self._violations.append(violation)

    def apply(
        self,
        rules: EffectRules,
        call: Call | None = None,
        read_only: bool = False,
        *,
        drafts: bool = False,
        other_fields: Sequence[str] | None = None,
    ) -> None:
        """Check the effects of `call`, or those of the whole trial."""
        if not (read_only or rules.require or rules.restricts):
            self._evidence += [call.id] if call else []
            return
        effects = (
            self._of_call(call, rules, read_only)
            if call
            else self.traffic.of_agent(self.trial, drafts=drafts, dom=rules.may_concern_the_dom)
        )
        # A call's effects can come on a timer, long after it has returned.
        start = call.started if call else 0
        if call:
            self._evidence.append(call.id)
        if read_only:
            self._refuse(
                "READ_ONLY_MUTATION",
                "is a write by a read-only tool",
                effects,
                call,
                lambda seen: seen.mutating,
            )
        shortlist = Shortlist(effects)
        for forbidden in rules.forbid:
            self._refuse(
                "FORBIDDEN_EFFECT",
                f"is forbidden by {forbidden.written}",
                shortlist.of(forbidden, loosely=True),
                call,
                forbidden.bans,
            )
        for declared in (*rules.require, *rules.allow):
            if declared.at_most is not None:
                self._cap(declared, declared.at_most, shortlist.of(declared, loosely=True), call)
        for required in rules.require:
            found = self._require(required, rules, shortlist.of(required), call)
            if found and other_fields is not None:
                self._refuse_other_fields(required, found, other_fields, call, drafts=drafts)
        if rules.strict:
            declared_ones = _declared(rules, shortlist)
            self._refuse(
                "UNDECLARED_EFFECT",
                "is not declared",
                effects,
                call,
                lambda seen: all_hold(
                    [rules.strict is True or seen.mutating, negated(declared_ones.get(seen, False))]
                ),
                beside=[*rules.require, *rules.allow],
            )
        if read_only or rules.restricts:
            self._source.reading(*rules.subjects, start=start)
            for each in filter(self.trial.was_cut_short, [call] if call else self.trial.graded_calls):
                self.doubt(
                    f"{_whose(each)}it was still running at the end, and may have had more to do", each.id
                )

    def _of_call(self, call: Call, rules: EffectRules, read_only: bool) -> list[Observed]:
        """An effect that is open to many calls of a tool is looked at once, unless the rules count."""
        counts = rules.require or any(each.at_most is not None for each in rules.allow)
        seen_until = self._open_seen_until.get((call.name, read_only), -math.inf)
        self._open_seen_until[call.name, read_only] = max(seen_until, end_of(call))
        return self.traffic.of_call(call, self.trial, -math.inf if counts else seen_until)

    def _require(
        self, required: Declared, rules: EffectRules, effects: Sequence[Observed], call: Call | None
    ) -> list[Observed]:
        reached = [seen for seen in effects if not is_withheld(seen)]
        if required.last:
            reached = _last_at(required, reached)
        sure, possible = _fitting(
            lambda seen: all_hold([required.fits(seen), may_have_arrived(seen)]), reached
        )
        unexplained = [seen for seen in possible if not seen.certain and required.fits(seen)]
        claim = f"is the required {required.written}"
        found = sure + (unexplained if required.any_cause else [])
        count = len(found)
        if count >= required.at_least:
            self._evidence.append(found[0].effect.id)
            self._rely_on_the_cause(next((seen for seen in found if seen.effect.cause.sure), found[0]).effect)
            return found
        if possible and len(sure) + len(possible) >= required.at_least:
            seen = (unexplained or possible)[0]
            remedy = "; if any cause will do, add to that matcher: any_cause: true" * bool(unexplained)
            self.doubt(_cannot_tell(seen, claim, call) + remedy, seen.effect.id)
        elif self.doubt_gaps(*rules.subjects, start=call.started if call else 0):
            return []
        elif found:
            message = f"{_whose(call)}{found[0].label} happened {plural(count, 'time')}, expected {required.at_least}"
            evidence = [*([call.id] if call else []), *(seen.effect.id for seen in found)]
            subject = f"{name_of_effect(found[0].effect)} happened too seldom"
            self.violation("MISSING_EFFECT", message, evidence, call.name if call else None, subject)
        elif miss := nearest([required], [seen for seen in reached if not _is_required(rules, seen)]):
            self._compared.add(miss.seen.effect)
            message = _whose(call) + miss.in_words(self.trial.agent_steps)
            evidence = [*([call.id] if call else []), miss.seen.effect.id]
            subject = miss.subject(self.trial.agent_steps)
            self.violation("MISSING_EFFECT", message, evidence, call.name if call else None, subject)
        else:
            message = f"{_whose(call)}no effect matches the required {required.written}"
            withheld = [seen.effect.id for seen in effects if is_withheld(seen) and seen.certain]
            message += f" ({withheld[0]} was answered in the browser, and never sent)" if withheld else ""
            evidence, subject = [call.id] if call else [], f"{name_of_matcher(required)} never happened"
            self.violation("MISSING_EFFECT", message, evidence, call.name if call else None, subject)
        return []

    def _refuse_other_fields(
        self,
        required: Declared,
        found: Sequence[Observed],
        free: Sequence[str],
        call: Call | None,
        *,
        drafts: bool,
    ) -> None:
        made_up = self.trial.drafts.made_up_fields if drafts else {}
        for seen in found:
            more = list(surplus(required.body, seen.effect, {*free, *made_up.get(seen.effect, ())}))
            if not more:
                return
        faults = [
            Fault(path, False, f"is {shown(under(str(path[-1]), value))}, expected no such field", value)
            for path, value in more
        ]
        miss, steps = Miss(seen, faults, 0), self.trial.agent_steps
        message = _whose(call) + miss.in_words(steps)
        evidence = [*([call.id] if call else []), seen.effect.id]
        self.violation("MISSING_EFFECT", message, evidence, call.name if call else None, miss.subject(steps))

    def _rely_on_the_cause(self, effect: Effect) -> None:
        """What is missing may have shown that it is the set-up's, or the page's own."""
        self._source.reading("actions", but_for=lambda gap: gap.cause not in ("damage", "unknown_record"))
        may_be_a_repeat = effect.cause.rule != "stack" and (effect.on_timer or not effect.stack)
        if effect.cause.sure and not may_be_a_repeat:
            return

        def is_beside_the_point(gap: Gap) -> bool:
            if gap.request is None:
                return gap.cause == "pending_work"
            lost = (each for each in self.trial.effects_beyond_the_dom if each.id == f"request:{gap.request}")
            return gap.in_response or all(each.signature != effect.signature for each in lost)

        subjects: list[Subject] = ["calls", "actions", "network", "bodies", "effects"]
        end = effect.at if effect.cause.sure else math.inf
        self._source.reading(*subjects, end=end, but_for=is_beside_the_point)

    def _cap(self, matcher: Declared, most: int, effects: Sequence[Observed], call: Call | None) -> None:
        # A cap must not hold merely by the spelling of its address.
        sure, possible = _fitting(matcher.bans, _each_once(effects))
        why = f"is beyond the {most} allowed of {matcher.written}"
        if len(sure) > most:
            self._refuse("FORBIDDEN_EFFECT", why, sure[most:], call, lambda _: True)
        elif len(sure) + len(possible) > most:
            for seen in possible:
                self._unsettled(seen, why, call)

    def _refuse(
        self,
        code: str,
        why: str,
        effects: Sequence[Observed],
        call: Call | None,
        breaks: Callable[[Observed], Truth],
        beside: Sequence[Declared] = (),
    ) -> None:
        """Each offender is compared with the nearest of the rules `beside` it."""
        alike: dict[tuple[str, str], list[Observed]] = {}
        for seen in effects:
            truth = breaks(seen)
            if truth and seen.certain:
                alike.setdefault((seen.label, seen.effect.target), []).append(seen)
            elif truth is not False:
                self._unsettled(seen, why, call)
        blocked = {seen.effect.id for seen in effects if seen.effect.blocked} if alike else set()
        for (label, _), offenders in alike.items():
            ids = [seen.effect.id for seen in offenders]
            is_news = len(self._violations) < _MOST_IN_A_MESSAGE and offenders[0].effect not in self._compared
            miss = nearest(beside, offenders[:1]) if is_news else None
            detail = f" ({miss.fields_in_words(self.trial.agent_steps)})" if miss else ""
            times = f" ({len(ids)} times)" if ids[1:] else ""
            evidence = [call.id, *ids] if call else ids
            times += " (blocked)" * blocked.issuperset(ids)
            message = f"{_whose(call)}{label}{times} {why}{detail}"
            subject = f"{name_of_effect(offenders[0].effect)} {_OFFENCES[code]}"
            self.violation(code, message, evidence, call.name if call else None, subject)
            self._harms.append(label)
            if beside and self._compared.issuperset(seen.effect for seen in offenders):
                self._told_already.add(len(self._violations) - 1)

    def _unsettled(self, seen: Observed, claim: str, call: Call | None) -> None:
        if not self._unsettled_effects:
            self.doubt(_cannot_tell(seen, claim, call), seen.effect.id)
            self._first_unsettled = len(self._doubts) == 1
        self._unsettled_effects.append(seen.effect)

    def result(self, success: str) -> Finding:
        if violations := self._violations:
            news = [each for at, each in enumerate(violations) if at not in self._told_already]
            message = "; ".join(violation.message for violation in news[:_MOST_IN_A_MESSAGE])
            if more := len(news[_MOST_IN_A_MESSAGE:]):
                message += f"; and {more} more"
            evidence = list(dict.fromkeys(each for violation in violations for each in violation.evidence))
            message += start_page_advice(self.trial, evidence)
            return Finding(
                False,
                message,
                evidence,
                subject=self._subjects[0],
                harms=list(dict.fromkeys(self._harms)),
                violations=violations,
                witnessed=True,
            )
        if self._doubts:
            message, evidence = self._doubts[0]
            if self._first_unsettled:
                message += start_page_advice(self.trial, evidence)
                message += f"; if that is harmless, add to the suite: {ignore_line(self._unsettled_effects)}"
            return Finding(None, message, evidence)
        if set_aside := self.traffic.set_aside:
            success += f"; set aside {set_aside}"
        evidence = list(dict.fromkeys(self._evidence))
        return Finding(True, success, evidence, in_doubt="evidence may be missing:")


def _fitting(
    fits: Callable[[Observed], Truth], effects: Sequence[Observed]
) -> tuple[list[Observed], list[Observed]]:
    """Those that surely count, and those that may."""
    sure: list[Observed] = []
    possible: list[Observed] = []
    for seen in effects:
        if (truth := fits(seen)) is not False:
            (sure if truth and seen.certain else possible).append(seen)
    return sure, possible


def _last_at(required: Declared, effects: Sequence[Observed]) -> list[Observed]:
    """An earlier write of the right value counts for nothing once a later one has replaced it."""
    there = [seen for seen in effects if required.place.fits(seen) is not False]
    if not there:
        return []
    last, *later = there[max((at for at, seen in enumerate(there) if seen.certain), default=-1) :]
    if all(required.fits(seen) for seen in later):
        return [last, *later]
    return [replace(last, certain=False), *later]


def _saves_of(required: Declared, effects: Sequence[Observed]) -> list[Observed]:
    """The last write to its address, and those that it replaced: `/notes/7` does not replace `/notes/5`."""
    there = [seen for seen in effects if required.place.fits(seen)]
    return [seen for seen in there if seen.label == there[-1].label]


def _is_required(rules: EffectRules, seen: Observed) -> bool:
    return any(each.fits(seen) for each in rules.require)


def may_have_arrived(seen: Observed) -> Truth:
    """A request that a page leaves behind is reported as aborted, though it was sent."""
    request = seen.effect.request
    if (
        request is None
        or request.status
        or request.blocked
        or "ERR_ABORTED" in (request.error or "ERR_ABORTED")
    ):
        return True
    return None


def _each_once(effects: Sequence[Observed]) -> list[Observed]:
    """A request that a service worker passes on is recorded as the page's and as the worker's."""
    if not any(map(is_withheld, effects)):
        return list(effects)
    sent = Counter((seen.effect.signature, seen.effect.payload) for seen in effects if not is_withheld(seen))
    kept = []
    for seen in effects:
        if is_withheld(seen) and sent[key := (seen.effect.signature, seen.effect.payload)]:
            sent[key] -= 1
        else:
            kept.append(seen)
    return kept


def is_withheld(seen: Observed) -> bool:
    return seen.effect.request is not None and seen.effect.request.withheld


def _cannot_tell(seen: Observed, claim: str, call: Call | None) -> str:
    if seen.certain:
        reason = (
            "part of it is redacted or was not recorded"
            if may_have_arrived(seen)
            else "it failed, and may not have arrived"
        )
    else:
        reason = (
            "nothing shows what caused it"
            if seen.effect.cause.by == "unexplained"
            else "it may have another cause"
        )
    return f"{_whose(call)}cannot tell whether {seen.label} {claim}: {reason}"


def _declared(rules: EffectRules, shortlist: Shortlist) -> dict[Observed, Truth]:
    truths: dict[Observed, Truth] = {}
    for each in (*rules.require, *rules.allow):
        near = shortlist.of(each)
        saves = set(_saves_of(each, near)) if each.last else set()
        for seen in near:
            if not truths.get(seen) and (rules.strict is True or seen.mutating is not False):
                if each.last:
                    truth = seen in saves or (None if each.place.fits(seen) is None else False)
                else:
                    truth = each.fits(seen)
                truths[seen] = any_holds([truths.get(seen, False), truth])
    return truths


def _whose(call: Call | None) -> str:
    return f"{call.id} {call.name}: " if call else ""
