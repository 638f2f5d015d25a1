"""`export` of a folder: tables that DuckDB reads, and spans that an OTLP receiver takes."""

import csv
import json

import duckdb
import pytest
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from replay.cassette import records as r
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli

TYPED = 'Zoë, "00123"\n=1+1'
FORMULA = '=HYPERLINK("http://site.test")'


@pytest.fixture
def runs(tmp_path):
    (folder := tmp_path / "runs").mkdir()
    first = CassetteBuilder(folder / "a.cassette", case="book", tags={"model": "scripted"}).page("<p>Hi</p>")
    first.add(r.ModelRequested(number=1, api="messages", model="scripted"))
    first.add(r.ModelReplied(model_call=1, status=200, input_tokens=11, output_tokens=7))
    first.act("type", target="#name", text=TYPED).act("click", target="#save", text="Save")
    first.post("http://site.test/save?note=private").add(r.ResponseReceived(request=1, status=500))
    first.add(r.RequestEnded(request=1, error="net::ERR_ABORTED")).end()  # the page did not read the reply
    second = CassetteBuilder(folder / "b.cassette", case="book").call("find", {"n": 1}, -5)
    second.call(FORMULA, status="error", error=" @SUM(1)").gap("network").cut_off()
    return folder


def exported(runs, name, *options):
    done = run_cli("export", runs, "-o", path := runs.parent / name, *options)
    assert done.returncode == 0, done.stderr
    return path


@pytest.mark.parametrize("name", ["steps.parquet", "steps.csv"])
def test_each_step_of_a_folder_is_a_row(runs, name):
    table = duckdb.sql(f"select * from '{exported(runs, name)}' order by cassette, position")
    assert table.select("id, kind, status, writes, page, has_gap").fetchall() == [
        ("action:1", "type", "completed", 0, "http://site.test/", False),
        ("action:2", "click", "completed", 1, "http://site.test/", False),
        ("call:1", "call", "completed", 0, None, False),
        ("call:2", "call", "error", 0, None, True),
    ]
    assert table.select("input::json ->> '$', tags::json ->> 'model'").fetchall()[0] == (TYPED, "scripted")
    assert "TIMESTAMP" in str(table.select("time").types[0])


def test_no_cell_is_a_formula_in_csv_and_parquet_is_exact(runs):
    with exported(runs, "steps.csv").open(encoding="utf-8-sig", newline="") as file:
        *_, found, failed = csv.DictReader(file)
    assert (found["output"], failed["name"], failed["error"]) == ("-5", f"'{FORMULA}", "' @SUM(1)")
    assert duckdb.sql(f"select name from '{exported(runs, 'steps.parquet')}'").fetchall()[-1] == (FORMULA,)


@pytest.mark.parametrize("name", ["steps.csv", "steps.parquet", "spans.otlp"])
def test_a_secret_of_this_environment_is_not_written(runs, monkeypatch, name):
    CassetteBuilder(runs / "c.cassette").call("log_in", {"as": "Zq7Lm2Xv9Kp4Rt8W"}).end()
    monkeypatch.setenv("SHOP_API_KEY", "Zq7Lm2Xv9Kp4Rt8W")
    path = exported(runs, name, "--content")
    written = repr(
        duckdb.sql(f"select input from '{path}'").fetchall() if "steps" in name else path.read_bytes()
    )
    assert ("[redacted" in written, "Zq7Lm2" in written) == (True, False)


def spans_in(*bodies):
    request = ExportTraceServiceRequest.FromString(b"".join(bodies))
    return [span for each in request.resource_spans for scope in each.scope_spans for span in scope.spans]


def attributes(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


def test_a_receiver_gets_one_trace_for_each_run(runs, site):
    site["/v1/traces"] = b""
    assert run_cli("export", runs, "--otlp", site.url).returncode == 0
    spans = spans_in(*(hit.body for hit in site.hits))
    names = {span.span_id: span.name for span in spans}
    assert [
        (names.get(span.parent_span_id), span.name, attributes(span).get("error.type")) for span in spans
    ] == [
        (None, "invoke_agent", None),
        ("invoke_agent", "chat scripted", None),
        ("invoke_agent", "execute_tool type", None),
        ("invoke_agent", "execute_tool click", None),
        ("execute_tool click", "POST", "500"),
        (None, "invoke_agent", "cut_off"),
        ("invoke_agent", "execute_tool find", None),
        ("invoke_agent", f"execute_tool {FORMULA}", "error"),
    ]
    assert len({span.trace_id for span in spans}) == 2
    chat = attributes(spans[1])
    assert (chat["gen_ai.provider.name"], chat["gen_ai.usage.input_tokens"]) == ("anthropic", 11)
    assert not any(word in hit.body for hit in site.hits for word in (b"00123", b"private"))

    again = spans_in(exported(runs, "spans.otlp", "--content").read_bytes())
    assert [span.span_id for span in again] == list(names)
    assert json.loads(attributes(again[2])["gen_ai.tool.call.arguments"]) == TYPED


def test_a_refusal_is_an_error(runs, site):
    site["/v1/traces"] = lambda _: web.Response(status=401)
    done = run_cli("export", runs, "--otlp", site.url)
    assert (done.returncode, "did not take the spans" in done.stderr) == (2, True)


def test_a_bad_cassette_is_named_and_leaves_the_old_file(runs):
    old = exported(runs, "steps.csv").read_bytes()
    (runs / "c.cassette").write_text("not one")
    done = run_cli("export", runs, "-o", runs.parent / "steps.csv")
    assert (done.returncode, "c.cassette" in done.stderr) == (2, True)
    assert (runs.parent / "steps.csv").read_bytes() == old


def test_records_name_their_cassette_and_a_har_takes_one(runs):
    lines = map(json.loads, exported(runs, "all.jsonl").read_text().splitlines())
    assert {line["cassette"] for line in lines} == {str(runs / "a.cassette"), str(runs / "b.cassette")}
    assert "holds one run" in run_cli("export", runs, "-o", runs.parent / "all.har").stderr
