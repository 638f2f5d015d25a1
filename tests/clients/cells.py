"""One run of a client, and the checks that make its row. The servers' own logs are the truth."""

import json
import os
import shlex

from cdprecorder import Trial
from replay.cassette.records import Action, ModelReplied
from replay.checks.answer import Answer
from replay.grading.check import grade_check
from tests.clients.catalogue import NO_TELEMETRY, PROMPT
from tests.clients.scripts import ANSWER
from tests.support.browsers import LOOPBACK_ONLY
from tests.support.clients import run_cli
from tests.support.site import tool
from tests.support.tea_room import bought, serve_tea_room

_HOURS = tool(
    "hours", "return 'From nine'", inputSchema={"type": "object", "properties": {"day": {"type": "string"}}}
)
_PURCHASE = [{"tea": "black", "guest": "Ada"}]
_OWN_KINDS = ("script", "setting", "viewport", "scroll", "focus", "tab")
_KEYS = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "scripted-model-key")


class Wrong(Exception):
    pass


def _expect(what, found, wanted):
    if found != wanted:
        raise Wrong(f"{what}: expected {wanted!r}, found {found!r}")


def _described(step):
    if not isinstance(step, Action):
        return f"call {step.name} {json.dumps(step.input)}"
    return " ".join(filter(None, (step.kind, step.name, step.text or step.target)))


class Run:
    def __init__(self, client, site, model, folder):
        self.client, self.site, self.model, self.folder = client, site, model, folder
        self.agent = ["--", *client.command(site.url)]

    def _cli(self, name, *arguments, code=0, **page):
        """Runs a command that writes `name`, on a fresh log of the site."""
        serve_tea_room(self.site, more=_HOURS, **page)
        self.site.hits.clear()
        variables = _KEYS | NO_TELEMETRY | self.model.environment
        variables["CDPRECORDER_BROWSER_ARGS"] = shlex.quote(LOOPBACK_ONLY)
        variables["ANTHROPIC_BASE_URL"] += "/v1"  # as the AI SDK reads it
        variables["BROWSER_USE_CONFIG_DIR"] = str(self.folder)
        command, *rest = arguments
        done = run_cli(command, "-o", f"{name}.cassette", *rest, cwd=self.folder, env=os.environ | variables)
        (self.folder / f"{name}.log").write_text(done.stdout + done.stderr)
        if done.returncode != code:
            raise Wrong(f"{name} exited with {done.returncode}\n{done.stdout[-1500:]}{done.stderr[-1500:]}")
        return done.stdout

    def _trial(self, name="recorded"):
        return Trial.open(self.folder / f"{name}.cassette")

    def connects(self):
        self.model.will(*self.client.script())
        page = [] if self.client.opens_the_page else ["--url", self.site.url]
        printed = self._cli("recorded", "record", *page, *self.client.options, *self.agent)
        _expect("requests that the vendor would refuse", self.model.refusals, [])
        _expect("purchases", bought(self.site), _PURCHASE)
        _expect("the end of what the agent printed", printed.strip()[-len(ANSWER) :], ANSWER)
        _expect("connected and finished", (self._trial().connected, self._trial().finished), (True, True))

    def steps(self):
        trial = self._trial()
        own = _OWN_KINDS if self.client.has_steps_of_its_own else ()
        steps = [step for step in trial.agent_steps if getattr(step, "kind", "call") not in own]
        found = tuple(_described(step).replace(self.site.url, "SITE").rstrip("/") for step in steps)
        _expect("steps", found, self.client.steps)
        [buying] = [step for step in steps if _described(step) == "click Buy"]
        writes = [each for each in trial.effects if each.kind == "network" and each.mutating]
        _expect("writes, as the click's", [each in trial.effects_of(buying) for each in writes], [True])
        _expect("gaps", [gap.reason for gap in trial.gaps()], [])
        return f"yes, among {len(trial.agent_steps) - len(steps)} of its own" if own else None

    def conversation(self):
        trial, said = self._trial(), self.model.said
        by_role = {
            role: [m for m in trial.conversation if m.role == role] for role in ("user", "assistant", "tool")
        }
        replies = [(m.text, [(c["name"], c["input"]) for c in m.tool_calls]) for m in by_role["assistant"]]
        _expect("replies", replies, [(say.text, list(say.calls)) for say in said])
        results = [bool(message.text) for message in by_role["tool"]]
        _expect("results", results, [True] * sum(len(say.calls) for say in said))
        asked = [message.text for message in by_role["user"]]
        if results:
            _expect("the user's messages", asked, [PROMPT])
        else:  # it sends no history, but wraps the task and the page afresh
            sent = [
                each
                for request in self.model.requests
                for each in request.get("messages") or request["input"]
            ]
            _expect("the user's messages", len(asked), sum(each["role"] == "user" for each in sent))
            _expect(
                "parts of the task left out", [p for p in PROMPT.split(", ") if p not in "".join(asked)], []
            )
        counted = all(say.usage for say in said)
        _expect("tokens", trial.tokens, sum(sum(say.usage) for say in said) if counted else None)
        _expect("gaps", [gap.reason for gap in trial.gaps("conversation")], [])

    def answer(self):
        trial, known = self._trial(), self.client.answer
        verdicts = [grade_check(Answer(answer=text), trial).verdict for text in (ANSWER, "Sold out.")]
        _expect("the answer", trial.answer, known)
        _expect("a true and a false check", verdicts, ["pass", "fail"] if known else ["unknown"] * 2)
        return None if known else "`unknown`"

    def replays_steps(self):
        self._cli("steps", "replay", "recorded.cassette", "--url", self.site.url, shift=4)
        _expect("purchases", bought(self.site), _PURCHASE)

    def replays_with_no_site(self):
        self._cli("offline", "replay", "recorded.cassette")
        _expect("requests to the site", self.site.hits, [])
        _expect("the page", "Bought black" in self._trial("offline").page().text(), True)

    def replays_with_the_agent(self):
        asked = len(self.model.requests)
        again = ["replay", "recorded.cassette", "--url", self.site.url, *self.client.options, *self.agent]
        self._cli("agent", *again, shift=4)
        _expect("purchases", bought(self.site), _PURCHASE)
        replies = self._trial("agent").records(ModelReplied)
        _expect("reused replies", [reply.reused_from is not None for reply in replies], [True] * asked)
        _expect("a new price is named", "$5" in self._cli("dearer", *again, code=1, price=5), True)
        _expect("requests to the model", len(self.model.requests), asked)


COLUMNS = {
    "Connects": Run.connects,
    "Steps": Run.steps,
    "Conversation": Run.conversation,
    "Answer": Run.answer,
    "Replay": Run.replays_steps,
    "With no site": Run.replays_with_no_site,
    "With the agent": Run.replays_with_the_agent,
}
