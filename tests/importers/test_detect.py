import pytest

from evalgate.files.source import Source
from evalgate.importers.detect import detect
from tests.repos import EXAMPLE, ROOT, git, shell


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        ({"id": "a", "score": 1}, "run"),
        ({"id": "a", "score": 1, "trace_id": "t", "outcome": "solved"}, "run"),
        ({"id": "a", "score": 1, "messages": [{"role": "user", "content": "Hello"}]}, "run"),
        ({"id": "a", "error": "timed out"}, "run"),
        ({"id": "a", "entrypoint": "refund", "input": "x", "error": "timed out"}, "traces"),
        ({"id": "a", "entrypoint": "refund", "outcome": "failed", "score": 0}, "traces"),
        ({"trace_id": "t", "input": "x", "score": 0}, "traces"),
        ({"id": "a", "input": "x", "output": "y", "steps": []}, "unknown"),
        ({"criterion_id": "tone", "criterion": "Thanks the customer.", "weight": 1}, "rubric"),
        ({"output_id": "a", "criterion_id": "tone", "score": 1}, "labels"),
        ({"title": "Release 4.2", "gates": []}, "report"),
    ],
)
def test_rows(record, kind):
    assert detect(Source.of([record])).kind == kind


def test_traces_are_no_run_because_a_later_one_has_an_id():
    traces = [{"trace_id": "t", "input": "x", "score": 0}, {"id": "u", "input": "y", "score": 1}]
    assert detect(Source.of(traces)).kind == "traces"


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        (EXAMPLE / "evals/pack.json", "pack"),
        (EXAMPLE / "evals/baselines/support.jsonl", "baseline"),
        (EXAMPLE / "evals/production.otlp.jsonl", "traces"),
        (ROOT / "tests/fixtures/stored/evidence-v1.json.gz", "evidence"),
        (ROOT / "tests/fixtures/stored/verdict-v1.json", "result"),
    ],
)
def test_files(path, kind):
    assert detect(Source.of(path)).kind == kind


def test_every_command_takes_a_file_for_the_same_thing(cli, write):
    git("init")
    run = write("run.jsonl", [{"id": f"c{number}", "score": 1, "entrypoint": "refund"} for number in range(40)])
    assert cli("gate", "--run", run, "--baseline", run, "--format", "json").json["suites"][0]["passing"] == 40
    assert cli("inspect", run, "--format", "json").json["files"][0]["kind"] == "run"
    assert "40 of 40 cases passed" in cli("report", run).out
    assert "holds results" in cli("gate", run).err
    assert "suites: `run`" in cli("init").out


COUNT_OPENS = """
import collections, sys
from evalgate.cli.main import run
opened = collections.Counter()
sys.addaudithook(lambda event, arguments: event == "open" and opened.update([str(arguments[0])]))
run(sys.argv[1:])
again = {name: times for name, times in opened.items() if name.startswith("eval") and times > 1}
print(again, "evalgate.toml" in opened)
"""


@pytest.mark.parametrize(
    "arguments",
    [
        "gate",
        "gate --run evals/runs/replay.jsonl --baseline evals/baselines/incidents.jsonl",
        "report evals/runs/replay.jsonl",
        "inspect evals/runs/replay.jsonl evals/production.otlp.jsonl evals/pack.json",
        "compile evals/traces.jsonl evals/incidents.json",
    ],
)
def test_a_file_is_opened_once(example, arguments):
    assert shell("python", "-c", COUNT_OPENS, *arguments.split()).stdout.splitlines()[-1] == "{} True"
