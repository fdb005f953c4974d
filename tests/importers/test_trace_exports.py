import csv
import io
import json

import pytest

from evalgate.files.source import FieldMap, Source
from evalgate.importers.traces.read import read_traces
from evalgate.model.trace import Step
from evalgate.pack.compile import compile_pack
from tests.pack.samples import agent, otlp, span, tool


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": any_value(one)} for key, one in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def event(name, body=None, *, trace=1, of=1, **attributes):
    pairs = any_value({key.replace("__", "."): value for key, value in attributes.items()})["kvlistValue"]["values"]
    log = {"traceId": f"{trace:032x}", "spanId": f"{of:016x}", "timeUnixNano": str(10**18), "attributes": pairs}
    return log | ({"eventName": name} if name else {}) | ({"body": any_value(body)} if body else {})


def logs(*events):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": list(events)}]}]}


def chat(number=1, parent=None, **more):
    return span(number, parent, "chat small", gen_ai__operation__name="chat", **more)


@pytest.mark.parametrize("wrapper", ["result", "trace"])
def test_otlp_inside_an_apis_reply(write, wrapper):
    dump = otlp(agent(1, error="boom"), tool(2, 1))
    [trace] = read_traces(write("reply.json", {wrapper: dump}))
    assert [trace] == list(read_traces([dump]))


@pytest.mark.parametrize(("flag", "failed"), [(True, True), ("true", True), ("True", True), ("false", False)])
def test_an_error_tag_counts_as_text_too(flag, failed):
    tags = [{"key": "error", "value": flag}, {"key": "input.value", "value": "hello"}]
    dump = [{"data": [{"spans": [{"traceID": "7", "spanID": "1", "operationName": "support", "tags": tags}]}]}]
    assert len(list(read_traces(dump))) == failed


def test_a_call_whose_messages_are_attributes_of_a_log_event():
    dump = []
    for trace, question in enumerate(("Is it in stock?", "Do you ship to Oslo?"), 1):
        messages = [{"role": "user", "parts": [{"type": "text", "content": question}]}]
        details = event("gen_ai.client.inference.operation.details", trace=trace, gen_ai__input__messages=messages)
        dump += [logs(details), otlp(chat(trace=trace, error="429"))]
    assert sorted(case.given for case in compile_pack(dump).cases) == ["Do you ship to Oslo?", "Is it in stock?"]


@pytest.mark.parametrize("owner", [chat(), span(1, name="POST /chat")])
def test_a_log_event_for_each_message_in_another_file_and_twice(write, owner):
    call = {"id": "c", "type": "function", "function": {"name": "stock", "arguments": '{"item": "bell"}'}}
    events = logs(
        event("gen_ai.system.message", {"content": "Be brief"}),
        event("gen_ai.user.message", {"content": "Bells?"}),
        event("gen_ai.assistant.message", {"tool_calls": [call]}),
        event("gen_ai.tool.message", {"id": "c", "content": "3"}),
        event("app.started", {"content": "Not said"}),
        event(None, {"content": "Bells?"}, event__name="gen_ai.user.message"),
        event("gen_ai.choice", {"index": 0, "message": {"content": "Three"}}),
        event("gen_ai.choice", {"index": 1, "message": {"content": "A few"}}),
    )
    files = [write("logs.jsonl", [events, events]), write("spans.jsonl", [otlp(owner)])]
    [trace] = read_traces(files, everything=True)
    assert (trace.entrypoint, trace.actual, trace.failed) == (owner["name"], "Three", False)
    assert [message["content"] for message in trace.input_messages] == ["Be brief", "Bells?", None, "3", "Bells?"]


def test_a_score_in_a_log_event_marks_its_trace():
    score = event("gen_ai.evaluation.result", gen_ai__evaluation__score__value=0)
    dump = [otlp(agent(1), agent(1, trace=2)), logs(score, score | {"traceId": "9" * 32})]
    [trace] = read_traces(Source.of(dump, FieldMap({"score": "gen_ai.evaluation.score.value"})))
    assert int(trace.trace_id, 16) == 1


def observation(id, trace, type, name, parent=None, second=0, **more):
    times = {"startTime": f"2026-03-01T10:00:0{second}.000Z", "endTime": f"2026-03-01T10:00:0{second + 1}.000Z"}
    blank = {"level": "DEFAULT", "statusMessage": None, "input": None, "output": None}
    return (
        {"id": id, "traceId": trace, "type": type, "name": name, "parentObservationId": parent} | times | blank | more
    )


OBSERVATIONS = [
    observation("b", "t1", "TOOL", "stock", "a", 1, input='{"item": "bell"}', output="3"),
    observation("a", "t1", "AGENT", "shop", input="Bells?", level="ERROR", statusMessage="out of tokens"),
    observation("c", "t2", "GENERATION", "reply", input="Open today?", output="Until six"),
    observation("d", "t3", "GENERATION", "reply", input="Lamps?", level="error", statusMessage="overloaded"),
]


def as_table(records):
    table = io.StringIO()
    writer = csv.DictWriter(table, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return table.getvalue()


def snake_cased(records):
    return [{"".join(f"_{c.lower()}" if c.isupper() else c for c in k): v for k, v in one.items()} for one in records]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("export.json", json.dumps(OBSERVATIONS)),
        ("page.json", json.dumps({"data": OBSERVATIONS, "meta": {"page": 1}})),
        ("export.jsonl", snake_cased(OBSERVATIONS)),
        ("export.csv", as_table(OBSERVATIONS)),
    ],
    ids=["list", "page", "snake case", "table"],
)
def test_langfuse_observations_are_the_spans_of_their_traces(write, name, content):
    first, second = read_traces(write(name, content))
    assert (first.entrypoint, first.input, first.error, first.latency) == ("shop", "Bells?", "out of tokens", 2)
    assert first.steps == (Step(op="stock", input={"item": "bell"}, output="3"),)
    assert (second.trace_id, second.input, second.error) == ("t3", "Lamps?", "overloaded")


def test_a_page_of_langfuse_traces_is_marked_by_a_mapped_score(cli, write):
    traces = [{"id": f"t{value}", "input": "Bells?", "scores": [{"name": "good", "value": value}]} for value in (1, 0)]
    write("page.json", {"data": traces, "meta": {"page": 1}})
    assert json.loads(cli("ingest", "page.json", "--map", "score=scores.0.value").out)["trace_id"] == "t0"
