import json
from pathlib import Path

import pytest

from evalgate.files.write import canonical
from evalgate.importers.traces.read import read_traces
from evalgate.pack.compile import compile_pack
from evalgate.pack.ingest import ingest
from tests.pack.samples import FIXTURES, agent, failure, otlp


def lines(path="traces.jsonl"):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def test_only_failing_marked_golden_and_named_traces_are_kept(cli, write):
    spans = [agent(1, given=f"q{n}", trace=n, error="boom" if n == 1 else None, output__value="a") for n in range(1, 7)]
    write("dump.jsonl", [otlp(*spans)])
    write("incidents.json", {"incident_id": "INC-1", "trace_id": f"{4:032x}"})
    marks = ("--mark", f"{2:032x}", "--golden", f"{3:032x}")
    result = cli("ingest", "dump.jsonl", "incidents.json", *marks, "-o", "traces.jsonl", "--format", "json")
    counts = {"failing": 2, "golden": 1, "named": 1, "added": 4, "already_there": 0, "incidents": 1, "unchecked": []}
    assert result.json == {"kind": "ingested", "file": "traces.jsonl", **counts}
    assert "1 incident is not copied" in result.err
    pack = compile_pack(["traces.jsonl", "incidents.json"])
    assert {case.given: case.severity for case in pack.cases} == {
        "q1": "high",
        "q2": "high",
        "q3": "medium",
        "q4": "medium",
    }


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.jsonl")), ids=lambda path: path.name)
def test_the_ingested_file_compiles_as_the_dump_does(path):
    ingest(path, "traces.jsonl")
    assert canonical(compile_pack("traces.jsonl")) == canonical(compile_pack(path))


def test_tau_bench_keeps_its_failures(reference_data):
    assert ingest(reference_data / "traces/taubench/gpt-4o-airline.json.gz", "traces.jsonl").added == 116
    assert sum(trace.failed for trace in read_traces("traces.jsonl")) == 116


def test_edits_survive_and_nothing_comes_twice(write):
    dump = [failure("write to ada@example.com", trace_id="a"), failure("no id")]
    ingest(dump, "traces.jsonl")
    edited = "\n".join(json.dumps(line | {"expected": "sorry", "note": "mine"}) for line in lines())
    write("traces.jsonl", edited)
    result = ingest([*dump, failure("another", trace_id="a")], "traces.jsonl")
    assert (result.added, result.already_there) == (1, 2)
    assert Path("traces.jsonl").read_text().startswith(edited + "\n")
    assert len(lines()) == 3


@pytest.mark.parametrize("content", [json.dumps([failure()], indent=2), json.dumps(otlp(agent(1))), '{"input": "cut'])
def test_a_file_that_cannot_be_added_to_is_left_whole(cli, write, content):
    write("traces.jsonl", content)
    assert cli("ingest", write("dump.jsonl", [failure("new")]), "-o", "traces.jsonl").code == 2
    assert Path("traces.jsonl").read_text() == content


def test_windows_line_ends_stay(write):
    before = json.dumps(failure("old")).encode() + b"\r\n"
    ingest([failure("new")], write("traces.jsonl", before))
    after = Path("traces.jsonl").read_bytes()
    assert after.startswith(before)
    assert after.count(b"\r\n") == after.count(b"\n") == 2
