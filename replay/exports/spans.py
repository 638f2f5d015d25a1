"""A trial as an OpenTelemetry trace, by the conventions for generative AI and for HTTP."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import INVALID_SPAN, Span, SpanKind, StatusCode, set_span_in_context

from replay.cassette.records import Json, ModelReplied, ModelRequested
from replay.cassette.redaction.printing import in_this_environment
from replay.exports.steps import StepRow, step_rows
from replay.text.urls import bare_url
from replay.trial.requests import Request
from replay.trial.steps import Step, end_of, time_of
from replay.trial.trial import Trial
from replay.trial.wording import compact

_PROVIDERS = {"chat": "openai", "responses": "openai", "messages": "anthropic", "gemini": "gcp.gemini"}


@dataclass
class _Ids(IdGenerator):
    """The same on each export, so that a store can tell a repeat."""

    identity: str
    spans: int = 0

    def generate_trace_id(self) -> int:
        return int.from_bytes(hashlib.sha256(self.identity.encode()).digest()[:16])

    def generate_span_id(self) -> int:
        self.spans += 1
        return int.from_bytes(hashlib.sha256(f"{self.identity} {self.spans}".encode()).digest()[:8])


def spans_of(trial: Trial, *, content: bool) -> Sequence[ReadableSpan]:
    """With `content`, they hold what was typed, passed, returned and said."""
    finished, started = InMemorySpanExporter(), trial.cassette.started
    resource = Resource.create({"service.name": "cdprecorder"})
    provider = TracerProvider(ALWAYS_ON, resource, False, id_generator=_Ids(started.identity))
    provider.add_span_processor(SimpleSpanProcessor(finished))
    _Trace(trial, provider, content).write()
    return finished.get_finished_spans()


class _Trace:
    def __init__(self, trial: Trial, provider: TracerProvider, content: bool) -> None:
        self._trial, self._tracer, self._content = trial, provider.get_tracer("cdprecorder"), content
        self._printing = in_this_environment()

    def write(self) -> None:
        trial = self._trial
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.conversation.id": trial.cassette.started.identity,
            "cdprecorder.cassette": str(trial.cassette.path),
            "cdprecorder.case": trial.case,
            "cdprecorder.gaps": len(trial.gaps()),
            **{f"cdprecorder.tag.{name}": value for name, value in trial.tags.items()},
        }
        error = None if trial.finished else trial.ended.reason if trial.ended else "cut_off"
        end = trial.ended.at if trial.ended else trial.duration
        root = self._span(INVALID_SPAN, "invoke_agent", SpanKind.INTERNAL, (0, end), attributes, error)
        replies = {reply.model_call: reply for reply in trial.records(ModelReplied)}
        for asked in trial.records(ModelRequested):
            self._model_call(root, asked, replies.get(asked.number))
        for step, row in zip(trial.steps, step_rows(trial), strict=True):
            self._step(root, step, row)

    def _model_call(self, root: Span, asked: ModelRequested, reply: ModelReplied | None) -> None:
        operation = "generate_content" if asked.api == "gemini" else "chat"
        said = [each for each in self._trial.conversation if each.model_call == asked.number]
        parts = [{"type": "text", "content": each.text} for each in said if each.text] + [
            {
                "type": "tool_call",
                "id": call.get("id"),
                "name": call.get("name"),
                "arguments": call.get("input"),
            }
            for each in said
            for call in each.tool_calls
        ]
        attributes = {
            "gen_ai.operation.name": operation,
            "gen_ai.provider.name": _PROVIDERS.get(asked.api, asked.api),
            "gen_ai.request.model": asked.model,
            "gen_ai.usage.input_tokens": reply and reply.input_tokens,
            "gen_ai.usage.output_tokens": reply and reply.output_tokens,
            "gen_ai.output.messages": compact([{"role": "assistant", "parts": parts}])
            if self._content
            else None,
            "cdprecorder.id": asked.id,
        }
        error = "no_reply" if not reply else _http_error(reply.status) or (reply.error and "incomplete")
        interval = asked.at, reply.at if reply else asked.at
        self._span(root, f"{operation} {asked.model}", SpanKind.CLIENT, interval, attributes, error)

    def _step(self, root: Span, step: Step, row: StepRow) -> None:
        name = row.name if row.kind == "call" else row.kind
        attributes: dict[str, Json] = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "function" if row.kind == "call" else "extension",
            "cdprecorder.id": row.id,
            "cdprecorder.setup": row.setup,
            "cdprecorder.writes": row.writes,
        }
        if self._content:
            attributes |= {"gen_ai.tool.call.arguments": row.input, "gen_ai.tool.call.result": row.output}
            attributes |= {"cdprecorder.target": row.name, "cdprecorder.error": row.error}
        error = None if row.status == "completed" else row.status
        interval = time_of(step), end_of(step)
        span = self._span(root, f"execute_tool {name}", SpanKind.INTERNAL, interval, attributes, error)
        for effect in self._trial.effects_of(step):
            if (
                effect.request
                and effect.kind == "network"
                and effect.writes is not False
                and not effect.message
            ):
                self._request(span, effect.request)

    def _request(self, step: Span, request: Request) -> None:
        attributes = {
            "http.request.method": request.method,
            "url.full": request.url if self._content else bare_url(request.url),
            "http.response.status_code": request.status,
            "cdprecorder.id": request.id,
        }
        interval = request.sent.at, request.ended or request.sent.at
        error = request.network_error or _http_error(request.status)
        self._span(step, request.method, SpanKind.CLIENT, interval, attributes, error)

    def _span(
        self,
        parent: Span,
        name: str,
        kind: SpanKind,
        interval: tuple[float, float],
        attributes: dict[str, Json],
        error: str | None,
    ) -> Span:
        start, end = (round((self._trial.epoch + at) * 1e6) * 1000 for at in interval)
        known = {
            key: value for key, value in {**attributes, "error.type": error}.items() if value is not None
        }
        span = self._tracer.start_span(
            self._printing.text(name),
            set_span_in_context(parent),
            kind,
            self._printing.value(known),
            None,
            start,
        )
        if error:
            span.set_status(StatusCode.ERROR)
        span.end(max(start, end))
        return span


def _http_error(status: int | None) -> str | None:
    return str(status) if status and status >= 400 else None
