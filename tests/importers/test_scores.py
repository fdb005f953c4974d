import pytest

from evalgate import read_run
from evalgate.errors import EvalgateError
from tests.importers.result_files import outcomes, read, run_format


@pytest.mark.parametrize("format", ["json", "jsonl", "csv", "report-json"])
def test_scores_from_labels_are_a_run(cli, write, format):
    rubric = write("rubric.jsonl", [{"id": name, "text": f"Is {name}", "weight": 1} for name in ("kind", "true")])
    marks = {"007": (1, 1), "bad": (1, 0), "partial": (1,)}
    responses = write("responses.jsonl", [{"output_id": id, "output": "text"} for id in marks])
    labels = [
        {"output_id": id, "criterion_id": name, "score": score}
        for id, scores in marks.items()
        for name, score in zip(("kind", "true"), scores, strict=False)
    ]
    inputs = ("--rubric", rubric, "--responses", responses, "--labels", write("labels.jsonl", labels))
    assert cli("score", *inputs, "--format", format, "-o", "scores").code == 0
    rows = read_run("scores")
    assert run_format("scores") == "scores"
    assert outcomes(rows) == {"007": "P", "bad": "F", "partial": "U"}
    assert [row.score for row in rows] == [1, 0.5, None]
    assert rows[1].criteria == (None if format == "csv" else {"kind": 1, "true": 0})


@pytest.mark.parametrize("format", ["json", "jsonl", "csv"])
def test_text_scores_are_a_run(cli, write, format):
    predictions = [
        {"id": "a", "prediction": "Paris", "reference": "Paris"},
        {"id": "b", "prediction": "It is Paris", "reference": "Paris"},
        {"id": "c", "error": "timeout", "reference": "Paris"},
    ]
    cli("score", write("in.jsonl", predictions), "--scorers", "exact,contains", "--format", format, "-o", "scores")
    rows = read_run("scores")
    assert run_format("scores") == "scores"
    assert outcomes(rows) == {"a": "P", "b": "F", "c": "E"}
    assert (rows[1].score, rows[1].criteria) == (0.5, {"exact": 0, "contains": 1})


def test_one_scorer_can_be_chosen():
    assert read([{"id": "b", "exact": 0, "contains": 1, "mean": 0.5}], score="contains")[0].score == 1


def test_text_scores_without_ids_are_refused():
    with pytest.raises(EvalgateError, match="only by position"):
        read({"count": 1, "means": {"exact": 1}, "rows": [{"id": None, "exact": 1, "mean": 1}]})
