import base64
import json
import random
import re
import tracemalloc

import pytest

from evalgate.errors import EvalgateError
from evalgate.files import json_text
from evalgate.files.source import FieldMap, Source
from evalgate.importers.detect import detect
from evalgate.importers.traces.read import Marks, read_traces
from evalgate.model.trace import Step
from evalgate.pack.compile import compile_pack
from tests.pack.samples import FIXTURES, agent, failure, incident, otlp, span, tool

SAMPLES = ["otel-genai.otlp.jsonl", "otel-openinference.otlp.jsonl", "langfuse.otlp.jsonl", "langsmith.runs.jsonl"]


def everything(given, **marks):
    return list(read_traces(given, Marks(**marks), everything=True))


def kept(given, **marks):
    return list(read_traces(given, Marks(**marks)))


def mapped(records, **paths):
    return Source.of(records, FieldMap(paths))


@pytest.mark.parametrize("name", SAMPLES)
def test_each_tool_gives_the_same_traces(name):
    traces = {re.search(r"A-\d+", str(trace.input))[0]: trace for trace in everything(FIXTURES / name)}
    refund, retried, crashed = traces["A-2001"], traces["A-1042"], traces["A-3003"]
    assert [step.op for step in refund.steps] == ["issue_refund"]
    assert {trace.entrypoint for trace in traces.values()} == {"support"}
    assert not refund.failed
    assert "refund" in refund.actual.lower()
    assert not retried.failed
    assert retried.steps[0].status == "error"
    assert "timed out" in crashed.error
    assert "Traceback" not in crashed.error
    assert "Send the invoice for order A-3003." in str(crashed.input)
    assert crashed.steps[0].input == {"order_id": "A-3003"}
    assert kept(FIXTURES / name) == [crashed]


@pytest.mark.parametrize("folder", ["otel-genai", "otel-openinference", "langfuse", "langsmith"])
def test_whole_sample_files_give_their_true_counts(reference_data, folder):
    paths = list((reference_data.parent / "formats" / folder).glob("*.jsonl"))
    if not paths:
        pytest.skip("the sample files are absent")
    for path in paths:
        traces = everything(path)
        assert len(traces) == 12
        assert ["invoice" in str(trace.input) for trace in traces if trace.failed] == [True]


def test_every_failure_in_tau_bench_is_found(reference_data):
    traces = everything(reference_data / "traces/taubench/gpt-4o-airline.json.gz")
    failing = [trace for trace in traces if trace.failed]
    assert (len(traces), len(failing)) == (200, 116)
    assert sum(all(step.status == "ok" for step in trace.steps) for trace in failing) == 89


@pytest.mark.parametrize(
    ("path", "tools"),
    [
        ("otlp/rag_earnings_agent.json", ["VectorStoreRetriever"]),
        ("otlp/smol_deep_research_agent.json.gz", []),
        ("otlp/tempo_export_with_batches.json.gz", ["helm_list_releases"]),
        ("jaeger/helm.json.gz", ["helm_list_releases"]),
        ("jaeger/k8s.json.gz", []),
        ("any_agent/OPENAI_trace.json", ["get_current_time", "write_file"]),
    ],
)
def test_published_exports_hold_one_healthy_trace(reference_data, path, tools):
    [trace] = everything(reference_data / "traces" / path)
    assert not trace.failed
    assert trace.input
    assert trace.actual
    assert [step.op for step in trace.steps][: len(tools) or None] == tools


def test_spans_may_come_in_any_order_in_any_file_and_twice(write):
    whole = json.loads((FIXTURES / SAMPLES[0]).read_text())
    spans = [s for resource in whole["resourceSpans"] for scope in resource["scopeSpans"] for s in scope["spans"]]
    random.Random(1).shuffle(spans)
    lines = [otlp(one) for one in spans + spans[:3]]
    files = [write("a.jsonl", lines[::2]), write("b.jsonl", lines[1::2])]
    assert kept(files) == kept(FIXTURES / SAMPLES[0])


def test_ids_pair_whatever_their_encoding(write):
    child = tool(2, 1, trace=0xABC)
    for key in ("traceId", "spanId", "parentSpanId"):
        child[key] = base64.b64encode(bytes.fromhex(child[key])).decode()
    dump = [otlp(child), otlp(agent(1, trace=0xABC))]
    for spelling in (child["traceId"], f"{0xABC:032X}", f"0x{0xABC:032x}", "00000000-0000-0000-0000-000000000abc"):
        [trace] = kept(dump, failed=[spelling])
        assert (trace.trace_id, trace.failed, len(trace.steps)) == (f"{0xABC:032x}", True, 1)


def test_otlp_with_the_protocols_own_field_names():
    dump = json.dumps(otlp(agent(1, error="boom"), tool(2, 1)))
    snake = re.sub(r'"(\w+)":', lambda key: re.sub("([A-Z])", r"_\1", key[0]).lower(), dump)
    assert kept([json.loads(snake)]) == kept([json.loads(dump)]) != []


@pytest.mark.parametrize(
    ("spans", "error"),
    [
        ([span(1, name="POST /chat"), agent(2, 1, error="boom")], "boom"),
        ([span(1, name="POST /chat", error="500"), agent(2, 1, output__value="hi")], "500"),
        ([span(1, name="POST /chat"), agent(2, 1, error="boom"), agent(3, 1, output__value="hi")], None),
        ([agent(1, output__value="hi"), agent(2, 1, name="helper", error="boom")], None),
        ([agent(1, output__value="hi"), span(2, 1, "GET", error="404")], None),
        ([agent(1, output__value="hi"), tool(2, 1, error="slow"), tool(3, 1)], None),
        ([agent(1), tool(2, 1, error="slow")], "slow"),
        ([agent(2, 99, error="boom")], "boom"),
        ([agent(1, langfuse__observation__level="ERROR", langfuse__observation__status_message="bad")], "bad"),
        ([span(1, name="POST"), span(2, 1, "chat", error="429", gen_ai__operation__name="chat")], "429"),
    ],
)
def test_what_makes_spans_a_failure(spans, error):
    assert [trace.error for trace in kept([otlp(*spans)])] == ([error] if error else [])


def test_tool_calls_without_spans_come_from_the_messages():
    said = {
        "llm__input_messages__0__message__role": "user",
        "llm__input_messages__0__message__content": "Where is A-1?",
    }
    called = "llm__input_messages__1__message__"
    later = said | {
        called + "role": "assistant",
        called + "tool_calls__0__tool_call__function__name": "lookup",
        called + "tool_calls__0__tool_call__function__arguments": {"order": "A-1"},
        "llm__input_messages__2__message__role": "tool",
        "llm__input_messages__2__message__content": "shipped",
        "llm__output_messages__0__message__role": "assistant",
        "llm__output_messages__0__message__content": "It has shipped.",
    }
    [trace] = everything([otlp(span(1, name="POST /chat"), span(2, 1, "llm", **said), span(3, 1, "llm", **later))])
    assert (trace.input, trace.actual) == ("Where is A-1?", "It has shipped.")
    assert trace.steps == (Step(op="lookup", input={"order": "A-1"}, output="shipped"),)


def test_a_score_or_a_tag_on_any_span_marks_its_trace():
    dump = [
        otlp(agent(1, trace=1), tool(2, 1, trace=1, metadata={"rating": 0.2})),
        otlp(agent(1, trace=2, metadata={"rating": 0.9}), agent(1, trace=3, tag__tags=["Golden"]), agent(1, trace=4)),
    ]
    traces = kept(mapped(dump, score="metadata.rating"))
    assert [(int(trace.trace_id, 16), trace.failed, trace.golden) for trace in traces] == [
        (1, True, False),
        (3, False, True),
    ]


def test_the_python_sdks_console_output_and_jaeger_are_read():
    printed = {
        "name": "support",
        "context": {"trace_id": f"0x{7:032x}", "span_id": f"0x{1:016x}"},
        "parent_id": None,
        "start_time": "2027-01-02T07:00:55.000000Z",
        "end_time": "2027-01-02T07:00:56.500000Z",
        "status": {"status_code": "ERROR", "description": "boom"},
        "attributes": {"input.value": "hello"},
    }
    tags = {"error": True, "otel.status_description": "boom", "input.value": "hello"}
    exported = {"traceID": "7", "spanID": "1", "operationName": "support", "startTime": 1, "duration": 1_500_000}
    exported["tags"] = [{"key": key, "value": value} for key, value in tags.items()]
    [trace] = kept([printed])
    assert (trace.input, trace.error, trace.latency) == ("hello", "boom", 1.5)
    assert kept([{"data": [{"spans": [exported]}]}]) == [trace]


ARGUMENTS = {"order": "A-1"}
TOOL_TRAFFIC = {
    "openai": [
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "function": {"name": "lookup", "arguments": '{"order": "A-1"}'}}],
        },
        {"role": "tool", "tool_call_id": "1", "content": '{"ok": 1}'},
    ],
    "responses": [
        {"type": "function_call", "call_id": "1", "name": "lookup", "arguments": '{"order": "A-1"}'},
        {"type": "function_call_output", "call_id": "1", "output": '{"ok": 1}'},
    ],
    "anthropic": [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "lookup", "input": ARGUMENTS}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": [{"text": '{"ok": 1}'}]}]},
    ],
    "gemini": [
        {"role": "model", "parts": [{"functionCall": {"name": "lookup", "args": ARGUMENTS}}]},
        {"role": "user", "parts": [{"function_response": {"name": "lookup", "response": {"ok": 1}}}]},
    ],
    "langchain": [
        {"type": "ai", "data": {"content": "", "tool_calls": [{"name": "lookup", "args": ARGUMENTS, "id": "1"}]}},
        {"id": ["langchain", "ToolMessage"], "kwargs": {"content": '{"ok": 1}', "tool_call_id": "1"}},
    ],
}


@pytest.mark.parametrize("dialect", TOOL_TRAFFIC)
def test_transcripts_of_each_dialect(dialect):
    opening = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Where is A-1?"}]
    messages = [*opening, *TOOL_TRAFFIC[dialect], {"role": "assistant", "content": "On its way."}]
    [trace] = everything([{"messages": messages}])
    assert (trace.input, trace.actual, trace.failed) == ("Where is A-1?", "On its way.", False)
    assert trace.steps == (Step(op="lookup", input=ARGUMENTS, output={"ok": 1}),)
    assert everything(messages) == [trace]


def test_repeated_call_ids_each_get_their_own_result():
    call, result = TOOL_TRAFFIC["openai"]
    messages = [{"role": "user", "content": "Hi"}, call, result | {"content": "Error: busy"}, call, result]
    assert [step.status for step in everything([{"messages": messages}])[0].steps] == ["error", "ok"]
    assert kept([{"messages": messages}]) == []
    assert len(kept([{"messages": messages[:3]}])) == 1


@pytest.mark.parametrize(
    ("fields", "failed"),
    [
        ({"outcome": "Failure"}, True),
        ({"outcome": "passed", "score": 0}, True),
        ({"outcome": "success", "passed": False}, True),
        ({"outcome": "ok", "error": "boom"}, True),
        ({"outcome": "ok", "status": 502}, True),
        ({"outcome": "ok", "score": 87}, False),
        ({"status": "ok", "expected": "yes", "actual": "no"}, True),
        ({"outcome": "ok", "reference": "yes", "output": "no"}, True),
        ({"score": 1, "expected": "yes", "actual": "Yes, it is"}, False),
        ({"score": 1, "checks": {"never_calls": "pay"}, "steps": ["pay"]}, True),
        ({"checks": {"never_calls": "pay"}, "steps": ["pay"], "actual": "Paid"}, True),
        ({"checks": {"scorer": "contains", "reference": "sorry"}, "actual": "No"}, True),
        ({"checks": {"calls": "pay"}, "actual": "Paid"}, False),
        ({"status": "ok", "checks": {"calls": "pay"}, "messages": [{"role": "user", "content": "hello"}]}, True),
        ({"criteria": ["Is polite"], "actual": "No"}, False),
        ({"status": "ok", "steps": [{"op": "a", "status": "error"}]}, True),
        ({"status": "ok", "steps": [{"op": "a", "status": "error"}], "actual": "Try later"}, False),
        ({"outcome": "passed", "steps": [{"op": "a", "status": "error"}]}, False),
        ({"status": "error"}, True),
        ({"status": "completed", "reward": 0}, True),
        ({"status": "completed"}, False),
        ({"error": "boom"}, True),
        ({"error": float("nan")}, False),
        ({"reward": 0.5}, True),
        ({"reward": 1}, False),
        ({"passed": False}, True),
        ({"expected": 1, "actual": True}, True),
        ({"expected": 1, "actual": 1.0}, False),
        ({"steps": [{"name": "a", "error": "boom"}]}, True),
        ({"steps": [{"op": "a", "status": "failed"}, {"op": "a"}]}, False),
        ({}, False),
    ],
)
def test_what_makes_a_record_a_failure(fields, failed):
    record = {"input": "hello", **fields}
    assert everything([record])[0].failed == failed
    assert len(kept([record])) == failed


@pytest.mark.parametrize(("paths", "fail_below"), [({}, None), ({}, 0.4), ({"passed": "success"}, None)])
def test_passing_over_healthy_records_loses_no_failure(paths, fail_below):
    rng = random.Random(2)
    choices = {
        "outcome": ["passed", "OK", "failed", "unknown", None, float("nan")],
        "status": ["ok", "error", 200, 503, "other"],
        "Reward": [0, 0.5, 1, "0.2", True],
        "success": [True, False, "yes", 0],
        "error": ["boom", "None", {}],
        "tags": [["Golden"], "golden, a", ["a"]],
        "expected": ["same", "other"],
        "steps": [[{"op": "a", "status": "error"}], ["a"]],
        "actual": [None, "other"],
        "checks": [{"never_calls": "a"}],
    }
    records = []
    for number in range(3000):
        fields = {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.3}
        records.append({"input": number, "actual": "same", **fields})
    read_whole = everything(mapped(records, **paths), fail_below=fail_below)
    worth_keeping = [trace for trace in read_whole if trace.failed or trace.golden]
    assert kept(mapped(records, **paths), fail_below=fail_below) == worth_keeping
    assert 1000 < len(worth_keeping) < 2700


def test_a_healthy_record_with_an_odd_field_stops_nothing():
    healthy = {"outcome": "passed", "input": "q", "latency": "slow", "tags": {"team": "a"}, "id": {"oid": 1}}
    assert [trace.trace_id for trace in kept([healthy, failure(trace_id="a")], failed=["a"])] == ["a"]


def test_a_file_shaped_like_a_run_is_read_as_traces_when_it_is_given_as_such(write):
    path = write("rated.jsonl", [{"id": n, "input": f"q{n}", "score": n} for n in (0, 1)])
    assert detect(Source.of(path)).kind == "run"
    assert [case.given for case in compile_pack(path).cases] == ["q0"]


def test_a_map_reaches_into_a_wrapper_and_names_what_looks_like_one():
    wrapped = {"data": [{"input": "q", "rating": 0}, {"input": "r", "rating": 1}]}
    assert [trace.input for trace in kept(mapped([wrapped], score="rating"))] == ["q"]
    chat = {"chat": [{"role": "user", "content": "Hello"}]}
    assert [trace.input for trace in everything(mapped([chat], messages="chat"))] == ["Hello"]


def test_a_mapped_score_overrules_a_healthy_outcome_on_any_scale():
    rated = [{"input": stars, "outcome": "ok", "review": {"stars": stars}} for stars in (1, 3, 5)]
    assert [trace.input for trace in kept(mapped(rated, score="review.stars"), fail_below=3)] == [1]
    with pytest.raises(EvalgateError, match="--fail-below"):
        kept(mapped(rated, score="review.stars"))


def test_an_incident_finds_its_trace_wherever_it_is(write):
    healthy, report = {"trace_id": 7, "outcome": "passed", "input": "hello"}, {"incident_id": "A", "trace_id": "7"}
    layouts = [
        [write("one.jsonl", [healthy] + [healthy | {"trace_id": "other"}] * 5000 + [report])],
        [write("t.jsonl", [healthy]), write("i.json", report)],
        [write("wrapper.json", {"traces": [healthy], "incidents": [report]})],
    ]
    for files in layouts:
        assert {trace.input for trace in kept(files)[0].named} == {"hello"}


def test_an_incident_need_not_have_an_id_or_severity_where_its_place_shows_it():
    wrapped, with_trace = (
        {"incidents": [{"id": "A", "title": "Bad", "input": 1}]},
        {"title": "Bad", "trace": {"input": 1}},
    )
    assert [item.severity for record in (wrapped, with_trace) for item in kept([record])] == ["medium", "medium"]


def test_a_table_of_traces(write):
    table = 'Trace ID;Entrypoint;Outcome;Input;Steps\n007;chat;FAILED;"{""q"": 1}";"[""lookup""]"\n'
    [trace] = kept(write("traces.csv", table))
    assert (trace.trace_id, trace.input, trace.steps) == ("007", {"q": 1}, (Step(op="lookup"),))


def test_a_cell_that_reads_like_a_columns_name_is_no_header(write):
    [trace] = kept(write("traces.csv", "question,response,status\nhello,hello,error\n"))
    assert (trace.input, trace.failed) == ("hello", True)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"colour": "red"}, "no trace or incident"),
        (failure(outcome="faild"), "Use `failed`"),
        (failure(steps=3), "`steps` is `3`"),
        (failure(checks=[{"call": "a"}]), "Use `calls`"),
        (failure(checks=[{"calls": "a", "near": 1}]), "does not go with"),
        (failure(checks=[{"scorer": "contain", "reference": "a"}]), "Use `contains`"),
        (failure(checks=[{"scorer": "contains"}]), "Add `reference`"),
        (failure(checks=[{"subset": {}}]), "holds for anything"),
        (failure(checks=[{"max_steps": True}]), "`max_steps` is `true`. Write a number"),
        (failure(checks=[{"scorer": "contains", "reference": 5}]), "`reference` is `5`. Write a text"),
        (failure(checks=[{"path": "a"}]), "Write an object with one of equals"),
        (failure(checks=["calls"]), "is not an object"),
        (incident(severity="sev1"), "`severity` is `sev1`"),
    ],
)
def test_a_bad_record_is_named_with_its_line(write, record, message):
    with pytest.raises(EvalgateError, match=message) as raised:
        kept(write("traces.jsonl", [failure(), record]))
    assert (raised.value.file, raised.value.line) == ("traces.jsonl", 2)


def test_a_mark_that_fits_no_trace_is_an_error():
    with pytest.raises(EvalgateError, match="no input has the trace `typo`"):
        kept([failure(trace_id="a")], failed=["typo"])


def test_results_and_other_files_are_not_traces(write):
    assert {detect(Source.of(FIXTURES / name)).kind for name in SAMPLES} == {"traces"}
    assert detect(Source.of([failure()])) == ("traces", "traces")
    assert detect(Source.of([incident()])) == ("traces", "incidents")


def test_memory_does_not_follow_the_dump(write):
    def peak(traces):
        lines = [
            otlp(tool(2, 1, trace=n), agent(1, given="x" * 2000, trace=n, error="boom" if n % 10 == 0 else None))
            for n in range(1, traces)
        ]
        path = write("dump.jsonl", lines)
        tracemalloc.start()
        assert sum(1 for _ in read_traces(path)) == traces // 10 - 1
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(2000) < 1.5 * peak(200)


def test_memory_does_not_follow_the_number_of_files(write):
    healthy = [{"outcome": "passed", "input": "x" * 1000}] * 100

    def peak(files):
        paths = [write(f"dump{number}.jsonl", healthy) for number in range(files)]
        tracemalloc.start()
        assert list(read_traces(paths)) == []
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) < 1.5 * peak(20)


def test_a_dump_and_its_incidents_are_each_parsed_once(write, monkeypatch):
    parsed = []
    json_lines = json_text.json_lines
    monkeypatch.setattr(json_text, "json_lines", lambda source: parsed.append(source.name) or json_lines(source))
    dump = write("dump.jsonl", [{"trace_id": "a", "outcome": "passed", "input": "hello"}])
    [report] = kept([dump, write("incidents.jsonl", [{"incident_id": "INC-1", "trace_id": "a"}])])
    assert (len(report.named), parsed) == (1, ["dump.jsonl", "incidents.jsonl"])


def mangled(value, rng):
    if rng.random() < 0.03:
        return rng.choice([None, 0, -1, True, 1e300, "", "x", "{", [], [None], [[]], {}, {"role": "tool"}, {"a": {}}])
    if isinstance(value, dict):
        return {key: mangled(member, rng) for key, member in value.items() if rng.random() > 0.02}
    return [mangled(member, rng) for member in value] if isinstance(value, list) else value


def test_mangled_records_give_a_pack_or_a_clear_error():
    rng = random.Random(4)
    runs = [json.loads(line) for line in (FIXTURES / SAMPLES[3]).read_text().splitlines()][-3:]
    steps = [{"op": "a", "input": {"b": 1}, "status": "error"}]
    seeds = [
        runs,
        [otlp(agent(1, error="boom", tag__tags=["a"]), tool(2, 1, input__value={"args": [], "kwargs": {}}))],
        [incident(trace=failure(steps=steps, tags=["a"]), severity="low", checks=[{"near": 1, "path": "a"}])],
        *([{"reward": 0, "messages": traffic}] for traffic in TOOL_TRAFFIC.values()),
    ]
    outcomes = set()
    for _ in range(2000):
        records = [record for seed in rng.choice(seeds) if isinstance(record := mangled(seed, rng), dict)]
        try:
            outcomes.add(bool(compile_pack(records).cases))
        except EvalgateError:
            outcomes.add("error")
    assert outcomes == {True, False, "error"}


@pytest.mark.parametrize(
    ("records", "severities"),
    [
        ([{"id": "INC-1", "severity": "Critical", "summary": "Paid twice", "input": "q"}], ["critical"]),
        ([{"severity": "info", "input": "q"}, {"severity": "high", "input": "r", "outcome": "ok"}], []),
        ([{"input": "q", "score": 0.9, "success": False}], ["high"]),
        ([{"input": "q", "score": 0.6, "passed": True}], []),
        ([{"input": "q", "score": 0.9}, {"input": "r", "status": "ok", "reward": 0}], ["high"]),
        ([{"input": "q", "error": "False"}, {"input": "r", "steps": [{"op": "a", "error": "None"}]}], []),
        ([{"input": "q", "expected": {"a": 1}, "actual": '{"a": 1}'}], []),
        ([{"resourceLogs": []}, otlp(agent(1, error="boom")), {"resourceMetrics": []}], ["high"]),
    ],
)
def test_no_failure_is_dropped_or_invented(records, severities):
    assert [case.severity for case in compile_pack(records).cases] == severities


def test_a_golden_mark_overrules_a_score_but_not_a_crash():
    records = [{"id": "a", "input": "q", "output": "right", "score": 0.2}, failure(trace_id="b", error="boom")]
    cases = compile_pack(records, marks=Marks(golden=["a", "b"])).cases
    assert [(case.origin, case.expect) for case in cases] == [("trace-failure", None), ("golden-path", "right")]


def test_an_impossible_time_gives_no_latency():
    [trace] = read_traces([otlp(agent(1, error="boom") | {"endTimeUnixNano": "9" * 400})])
    assert trace.latency is None
