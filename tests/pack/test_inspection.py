import pytest

from tests.importers import result_files
from tests.pack.samples import FIXTURES


def test_inspect_summarises_any_input(cli, write):
    write("run.jsonl", [{"id": "a", "score": 1}, {"id": "b", "score": 0.1}, {"id": "c", "error": "boom"}])
    write("incidents.json", {"incident_id": "INC-1", "trace_id": "elsewhere"})
    cli("compile", FIXTURES / "langfuse.otlp.jsonl", "-o", "pack.json")
    inputs = (FIXTURES / "langsmith.runs.jsonl", "incidents.json", "pack.json", "run.jsonl")
    found = cli("inspect", *inputs, "--format", "json").json
    assert [file["kind"] for file in found["files"]] == ["traces", "traces", "pack", "run"]
    assert found["files"][3]["counts"] == {"rows": 3, "cases": 3, "passed": 1, "failed": 1, "errored": 1, "unscored": 0}
    assert (found["traces"], found["failing"], found["passed_with_tool_errors"], found["incidents"]) == (3, 1, 1, 1)
    assert found["incidents_without_trace"] == ["INC-1"]
    assert found["failing_ids"][0] in cli("inspect", *inputs).out
    assert cli("inspect", write("notes.txt", "Just some words\nand more")).code == 2


@pytest.mark.parametrize("path", sorted(result_files.FIXTURES.glob("*head*")), ids=lambda path: path.name)
def test_every_tools_results_are_a_run(cli, path):
    assert cli("inspect", path, "--format", "json").json["files"][0]["kind"] == "run"


def test_a_baseline_is_counted_as_its_run_is(cli, write):
    write("run.jsonl", [{"id": "a", "score": 1}, {"id": "b", "score": 0.5}, {"id": "c", "error": "boom"}, {"id": "d"}])
    cli("baseline", "run.jsonl", "-o", "baseline.jsonl")
    run, baseline = cli("inspect", "run.jsonl", "baseline.jsonl", "--format", "json").json["files"]
    assert (baseline["kind"], baseline["counts"]) == ("baseline", run["counts"])


@pytest.mark.parametrize(
    ("name", "content", "summary"),
    [
        ("a.jsonl", [{"id": "a", "text": "Names the price", "weight": 1}], "rubric; 1 criterion"),
        ("a.csv", "Criterion,Weight\nNames the price,1\nGives a date,2\n", "rubric; 2 criteria"),
        ("a.md", "- Names the price\n- Gives a date\n", "rubric; 2 criteria"),
        ("a.jsonl", [{"prompt_id": n, "rubrics": [{"criterion": "Asks", "points": 5}]} for n in "ab"], "of 2 items"),
    ],
)
def test_a_rubric_is_counted(cli, write, name, content, summary):
    assert summary in cli("inspect", write(name, content)).out
