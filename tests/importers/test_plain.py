import pytest

from evalgate import read_run
from evalgate.errors import EvalgateError
from evalgate.model.row import Row
from tests.importers.result_files import read, run_format


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.jsonl", '{"id": "007", "score": 0.5}\n{"id": 7, "passed": true}\n'),
        ("run.json", '{"data": [{"case_id": "007", "score": 0.5}, {"case_id": "7", "success": true}]}'),
        ("run.csv", "Nightly run\n\nID;Score;Passed;Error\n007;0,5;;N/A\n7;;TRUE;FALSE\n"),
        ("run.yaml", "- {id: 007, score: 0.5}\n- {id: 7, passed: true}\n"),
    ],
)
def test_every_container_gives_the_same_rows(write, name, text):
    assert read_run(write(name, text)) == [Row(id="007", score=0.5), Row(id="7", passed=True)]
    assert run_format(name) == "plain"


@pytest.mark.parametrize("name", ["run.jsonl", "run.json", "run.csv", "run.yaml", "run.xml"])
def test_an_empty_file_is_an_empty_run(write, name):
    assert read_run(write(name, "\n")) == []


@pytest.mark.parametrize("nothing", [None, "", " ", False, 0, "false", "None", "N/A", "-", {}, [], float("nan")])
def test_ways_to_write_no_error(nothing):
    given = [{"id": "a", "score": 1, "error": nothing}]
    assert read_run(given) == [Row(id="a", score=1)]
    assert given[0]["error"] is nothing


@pytest.mark.parametrize(("error", "text"), [("boom", "boom"), (True, "true"), ({"code": 504}, '{"code": 504}')])
def test_an_error_becomes_text(error, text):
    assert read_run([{"id": "a", "error": error}]) == [Row(id="a", error=text)]
    assert read([{"id": "a", "run": {"fault": error}}], error="run.fault") == [Row(id="a", error=text)]


@pytest.mark.parametrize("trial", [{}, {"trial": 2}])
def test_a_repeated_id_is_refused_with_both_lines(write, trial):
    rows = [{"id": number, "score": 1, **trial} for number in [*range(20_000), "5"]]
    with pytest.raises(EvalgateError, match=r"run.jsonl:20001: repeats the id `5`.* of line 6\."):
        read_run(write("run.jsonl", rows))


def test_trials_may_share_an_id():
    assert len(read_run([{"id": "a", "trial": trial, "score": 1} for trial in (-1, -2, 0)])) == 3


def test_rows_without_a_result_need_a_map_or_leave():
    rows = [{"id": "a", "output": "hi", "accuracy": 1}]
    with pytest.raises(EvalgateError, match=r"`accuracy`.*--map score=accuracy"):
        read_run(rows)
    assert read(rows, score="accuracy") == [Row(id="a", score=1, output="hi")]
    assert read_run(rows, allow_unscored=True) == [Row(id="a", output="hi")]


def test_a_null_score_is_unscored():
    assert read_run([{"id": "a", "score": None}]) == [Row(id="a")]


@pytest.mark.parametrize("score", ["Infinity", "1.5", "-0.1", '"high"'])
def test_a_score_must_be_a_fraction(write, score):
    with pytest.raises(EvalgateError, match=r"run.jsonl:2: `score`"):
        read_run(write("run.jsonl", f'{{"id": "a", "score": 1}}\n{{"id": "b", "score": {score}}}\n'))
