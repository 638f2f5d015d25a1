"""Runs written as a line of words, and their verdicts.

| Word | What happens, a twentieth of a second after the word before |
| `.` | Two seconds pass. |
| `click`, `press`, `hover`, `script`, `type=TEXT`, `goto=PATH` | An action. |
| `look`, `add`, `seed` | A call: to a read-only tool, to another, or by the set-up. `=TEXT` is its input. |
| `setup`, `agent`, `cleanup` | The phase changes. |
| `gap=SUBJECT` | Records are lost. |
| A key of `STACKS`, then `=BODY` | A POST to /cart with that stack. |
"""

from typing import get_args

import yaml

from replay.cassette import records as r
from replay.grading.trial import grade_trial
from replay.suites.model import Suite
from tests.support.cassettes import TAB

SITE = "http://site.test"
BEGAN = "2027-01-02T10:00:00+00:00"  # 1798884000
WRITES = {"no_effect": {"mutating": True}}
_TIMER = {"timer": True, "deferred": True}
# Of the latest call's number, and the time of the latest step.
STACKS = {
    "post": lambda call, at: r.Stack(),
    "bare": lambda call, at: None,
    "tool": lambda call, at: r.Stack(call=call),
    "tools-timer": lambda call, at: r.Stack(call=call, **_TIMER),
    "evaluated": lambda call, at: r.Stack(evaluated=True),
    "cut": lambda call, at: r.Stack(cut=True, deferred=True),
    "beat": lambda call, at: r.Stack(repeats=True, began=0.0, **_TIMER),  # the start page's interval
    "debounce": lambda call, at: r.Stack(began=at + 0.001, **_TIMER),  # a timer that the step set
    "interval": lambda call, at: r.Stack(repeats=True, began=at + 0.001, **_TIMER),
    "timer": lambda call, at: r.Stack(**_TIMER),  # set at an unknown moment
}


def post(run, body, stack):
    run.post(f"{SITE}/cart", body, origin=SITE, stack=stack)


def told(run, story, write=post, other=None):
    """The builder, with the story added to it. `other` is given the words that mean nothing here."""
    run.tool("look", annotations={"readOnly": True}).tool("add")
    stepped = 0.0
    for word in story.split():
        name, _, text = word.partition("=")
        run.wait(2 if name == "." else 0.04)
        if name in STACKS:
            write(run, text, STACKS[name](run.last_call, stepped))
        elif name in ("look", "add", "seed"):
            stepped = run.call(name, {"text": text}, setup=name == "seed").now
        elif name in ("setup", "agent", "cleanup"):
            run.add(r.PhaseChanged(phase=name))
        elif name == "gap":
            run.gap(text)
        elif name == "goto":
            stepped = run.act("navigate", target=SITE + text).now
            run.add(r.Navigated(tab=TAB, frame=TAB, url=SITE + text))
        elif name in get_args(r.ActionKind):
            stepped = run.act(name, text=text).now
        elif name != ".":
            other(run, word)
    return run


def results(trial, *checks, **suite):
    given = {name: value for name, value in suite.items() if value}
    whole = Suite.model_validate({"cases": [{"id": "case", "checks": list(checks)}], **given})
    return grade_trial(whole, whole.cases[0], trial).checks[: len(checks)]


def verdicts(trial, *checks, **suite):
    return " ".join(result.verdict for result in results(trial, *checks, **suite))


def pasted(message, advice):
    """The line of suite that a message gives after these words."""
    assert f"{advice}: " in message, message
    return yaml.safe_load(message.partition(f"{advice}: ")[2].partition("; if ")[0])
