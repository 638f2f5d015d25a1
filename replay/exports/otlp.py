"""Traces in OpenTelemetry's protocol: to a receiver, or into a file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from replay.errors import InputError
from replay.files.writing import write_pieces
from replay.text.urls import bare_url, path_and_query, require_whole_url
from replay.trial.trial import Trial

try:
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.sdk.trace.export import SpanExportResult

    from replay.exports.spans import spans_of
except ImportError:
    raise InputError("OpenTelemetry needs the otel extra: pip install 'cdprecorder[otel]'") from None

_SPANS_IN_A_BATCH = 512


def write_traces(trials: Iterable[Trial], path: Path, *, content: bool) -> None:
    """Protobuf messages that are joined read as one."""
    batches = (batch for trial in trials for batch in _batches(trial, content))
    write_pieces(path, (encode_spans(batch).SerializeToString() for batch in batches))


def send_traces(trials: Iterable[Trial], url: str, *, content: bool) -> None:
    require_whole_url(url)
    exporter = OTLPSpanExporter(url.rstrip("/") + "/v1/traces" if path_and_query(url) in ("", "/") else url)
    try:
        for trial in trials:
            if any(exporter.export(batch) != SpanExportResult.SUCCESS for batch in _batches(trial, content)):
                raise InputError(f"{bare_url(url)} did not take the spans of {trial.cassette.path}")
    finally:
        exporter.shutdown()  # type: ignore[no-untyped-call, unused-ignore]


def _batches(trial: Trial, content: bool) -> Iterator[Sequence[ReadableSpan]]:
    if not (spans := spans_of(trial, content=content)):
        raise InputError("OTEL_SDK_DISABLED is set, so no span is made")
    return (spans[at : at + _SPANS_IN_A_BATCH] for at in range(0, len(spans), _SPANS_IN_A_BATCH))
