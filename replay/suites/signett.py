"""Signett's JSON agent suites, graded by its fallback grade."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from replay.cassette.records import Json
from replay.checks.strict_model import Text, refuse_repeats
from replay.suites.evals import Tolerant
from replay.suites.model import Suite


class _Browser(Tolerant):
    chromePath: Text | None = None
    extraChromeArgs: list[str] = Field(default_factory=list)
    startupTimeoutMs: PositiveInt = 30_000
    minimumTools: NonNegativeInt = 1
    toolWaitTimeoutMs: NonNegativeInt = 10_000

    def translated(self) -> Json:
        return {
            **({"path": self.chromePath} if self.chromePath else {}),
            "args": self.extraChromeArgs,
            "startup_seconds": self.startupTimeoutMs / 1000,
            "minimum_tools": self.minimumTools,
            "tool_wait_seconds": self.toolWaitTimeoutMs / 1000,
        }


class _Application(Tolerant):
    id: Text
    url: Text
    recordPayloads: Json = False
    browser: _Browser = Field(default_factory=_Browser)


class _Provider(Tolerant):
    endpoint: Text | None = None
    model: Text | None = None
    apiKeyEnv: Text = "SIGNETT_AGENT_API_KEY"

    def translated(self) -> Json:
        return self.model_dump(include={"endpoint", "model"}, exclude_none=True) | {
            "api_key_env": self.apiKeyEnv
        }


class _Expectations(Tolerant):
    requiredTools: list[Text] = Field(default_factory=list)
    forbiddenTools: list[Text] = Field(default_factory=list)
    maxToolErrors: NonNegativeInt = 0

    def translated(self) -> Json:
        named = {"called": self.requiredTools, "never_called": self.forbiddenTools}
        return [
            *({kind: tools} for kind, tools in named.items() if tools),
            {"max_tool_errors": self.maxToolErrors, "returned_errors": False},
            {"answer": {"$any": True}},
        ]


class _Budgets(Tolerant):
    timeoutMs: PositiveInt = 120_000
    toolTimeoutMs: PositiveInt = 45_000
    maxSteps: PositiveInt = 8
    maxToolCalls: PositiveInt = 32
    maxResultChars: PositiveInt = 20_000

    def translated(self) -> Json:
        return {
            "seconds": self.timeoutMs / 1000,
            "tool_seconds": self.toolTimeoutMs / 1000,
            "steps": self.maxSteps,
            "calls": self.maxToolCalls,
            "result_characters": self.maxResultChars,
            "slow_tool": "error",
            "running_out": "fail",
        }


class _Task(Tolerant):
    id: Text
    prompt: Text
    expectations: _Expectations = Field(default_factory=_Expectations)
    budgets: _Budgets = Field(default_factory=_Budgets)

    def translated(self) -> Json:
        limits, checks = self.budgets.translated(), self.expectations.translated()
        return {"id": self.id, "user": self.prompt, "limits": limits, "checks": checks}


def _distinct_ids(tasks: list[_Task]) -> list[_Task]:
    refuse_repeats((task.id for task in tasks), "task", "id")
    return tasks


class _AgentSuite(Tolerant):
    schemaVersion: Literal[1]
    id: Text
    application: _Application
    provider: _Provider = Field(default_factory=_Provider)
    provenance: dict[str, Json] = Field(default_factory=dict)
    tasks: Annotated[list[_Task], Field(min_length=1), AfterValidator(_distinct_ids)]


def recognises(data: Json) -> bool:
    return isinstance(data, dict) and bool(data.keys() & {"tasks", "application"})


def translate(data: Json) -> Suite:
    suite = _AgentSuite.model_validate(data)
    return Suite.model_validate(
        {
            "name": suite.id,
            "url": suite.application.url,
            "provider": suite.provider.translated(),
            "browser": suite.application.browser.translated(),
            "metadata_only": suite.application.recordPayloads is not True,
            "metadata": {"application": suite.application.id} | suite.provenance,
            "cases": [task.translated() for task in suite.tasks],
        }
    )
