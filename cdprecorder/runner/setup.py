"""What all the trials of a run share."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import urljoin

from cdprecorder.browser.options import BrowserOptions
from cdprecorder.recording.options import RecordOptions
from cdprecorder.runner.hooks import Hooks
from cdprecorder.runner.listed_stage import read_definitions
from cdprecorder.runner.mcp_settings import credentials
from cdprecorder.runner.schedule import Planned
from replay.cassette.redaction.looks import is_common
from replay.errors import InputError
from replay.models.endpoint import ModelEndpoint
from replay.suites.model import Suite
from replay.suites.run_settings import Limits, ToolSource
from replay.text.urls import bare_url, origin_of, path_and_query


@dataclass(frozen=True)
class ModelAccess:
    """Where the agent's or the user's model is reached, if not at its vendor."""

    base_url: str | None = None
    api_key_env: str | None = None
    optional_key_env: str | None = None  # for an endpoint that a suite names, which gets no vendor's key

    def endpoint(self, model: str) -> ModelEndpoint:
        endpoint = ModelEndpoint.of(model, self.base_url, self.api_key_env)
        if self.optional_key_env is None or self.api_key_env:
            return endpoint
        return replace(endpoint, key=os.environ.get(self.optional_key_env, "").strip(), headers={})


@dataclass(frozen=True, kw_only=True)
class Setup:
    suite: Suite
    url: str | None = None
    tools: Path | None = None  # definitions to use in place of a page
    command: Sequence[str] = ()  # the user's own agent
    smoke: bool = False
    agent: ModelAccess = ModelAccess()
    user_model: str | None = None
    user: ModelAccess = ModelAccess()
    max_tokens: int | None = None
    reuse: Path | None = None  # an earlier run, whose replies are given while the requests mean the same
    limits: dict[str, float] = field(default_factory=dict)  # in place of the suite's and its cases'
    recording: RecordOptions = field(default_factory=RecordOptions)
    browser: BrowserOptions = field(default_factory=BrowserOptions)

    @property
    def folder(self) -> Path:
        """What the suite's own paths are relative to."""
        return self.suite.source.file.parent if self.suite.source else Path()

    @cached_property
    def hooks(self) -> Hooks:
        return Hooks(self.folder / self.suite.hooks if self.suite.hooks else None)

    def tools_of(self, planned: Planned) -> ToolSource | None:
        """None for a live page."""
        if self.tools:
            return ToolSource(file=str(self.tools.absolute()))
        condition = planned.condition
        if condition and (condition.tools or condition.url):
            return condition.tools
        return None if self.url else self.suite.tools

    def url_of(self, planned: Planned) -> str | None:
        """The command line names the site. A condition or a case may name a page on it, or another site."""
        url = self.url or self.suite.url
        of_case, of_condition = planned.case.url or "", (planned.condition and planned.condition.url) or ""
        names_a_site = origin_of(of_condition) and path_and_query(of_condition) == "/"
        steps = (
            (of_condition, of_case) if names_a_site and not origin_of(of_case) else (of_case, of_condition)
        )
        for step in filter(None, steps):
            try:
                url = urljoin(url or "", step)
            except ValueError:
                raise InputError(
                    f"{bare_url(step)} cannot be resolved against {bare_url(url or '')}"
                ) from None
        return url

    def system_of(self, planned: Planned) -> str | None:
        condition = planned.condition
        return condition.system if condition and condition.system is not None else planned.case.system

    def limits_of(self, planned: Planned) -> Limits:
        return self.suite.limits_of(planned.case).model_copy(update=self.limits)

    def user_endpoint(self, planned: Planned) -> ModelEndpoint:
        if self.user_model:
            return self.user.endpoint(self.user_model)
        if not planned.model or "model" in self.hooks:
            raise InputError(f"a model plays the user in {planned.case.id!r}; name it with --user-model")
        return (self.user if self.user != ModelAccess() else self.agent).endpoint(planned.model)

    def keys(self, planned: Planned) -> list[str]:
        """Credentials that the redactor would not know by their variables' names."""
        values = [
            os.environ.get(role.api_key_env or role.optional_key_env or "", "")
            for role in (self.agent, self.user)
        ]
        source = self.tools_of(planned)
        return [value for value in values if not is_common(value)] + (credentials(source) if source else [])

    @property
    def site_hash(self) -> str:
        """The address itself might be redacted in a cassette. Its query may hold a key that changes."""
        return _hashed(bare_url(self.url or self.suite.url or "").rstrip("/"))

    def task_hash(self, planned: Planned) -> str:
        """Of what shapes a trial. Checks are left out, since they can be changed and graded again offline."""
        case, source = planned.case, self.tools_of(planned)
        expected = case.expected_calls
        task = [
            case.model_dump(include={"url", "messages", "user", "scenario", "setup", "faults"}),
            planned.condition and planned.condition.model_dump(exclude={"tools"}),
            self.system_of(planned),
            self.limits_of(planned).model_dump(),
            list(self.command),
            self.user_model,
            # Examples for a matcher can depend on the day, so the matchers stand in for them.
            self.smoke and [(call.name, call.input) for call in expected],
            source and source.model_dump(exclude={"env", "headers", "file"}),
            source
            and source.file
            and [each.model_dump() for each in read_definitions(self.folder / source.file)],
            source and [call.mock_output for call in expected if call.given("mock_output")],
        ]
        return _hashed(task)


def _hashed(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
