import json

import pytest

from evalgate.errors import EvalgateError
from evalgate.redact import Redactor
from evalgate.report.views.text_scores import document
from evalgate.score.predictions import RecordScores, TextScores, evaluate, prediction_rows
from evalgate.score.scorers import SCORERS


def test_evaluate():
    records = [{"prediction": "a b", "reference": "a b"}, {"prediction": "a", "reference": "a b"}]
    result = evaluate(records, ["normalized_exact", "rouge_l"])
    assert (result["count"], result["means"]) == (2, {"normalized_exact": 0.5, "rouge_l": pytest.approx(5 / 6)})
    assert result["rows"][0] == {"id": None, "normalized_exact": 1, "rouge_l": 1, "mean": 1}


def test_rows_for_the_gate():
    records = [
        {"id": 7, "output": "It is Paris", "expected": ["Rome", "Paris"], "trial": 1, "latency": 2},
        {"input": "Capital?", "output": "Paris", "expected": "Paris", "error": "timeout"},
    ]
    first, second = prediction_rows(records, ["exact", "contains"])
    assert (first.id, first.trial, first.score, first.criteria, first.latency) == (
        "7",
        1,
        0.5,
        {"exact": 0, "contains": 1},
        2,
    )
    assert (second.score, second.error) == (0, "timeout")
    assert prediction_rows(records[::-1], ())[0].id == second.id


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "has no records"),
        ([{"id": "a", "answer": "x", "reference": "x"}], "no row has a `prediction`"),
        ([{"id": "a", "prediction": "x"}], "no row has a `reference`"),
        ([{"prediction": "x", "reference": "x"}], "neither `id` nor `input`"),
        ([{"id": "a", "prediction": "x", "reference": "x"}] * 2, "repeats the output `a`"),
    ],
)
def test_unsound_files_are_refused(records, message):
    with pytest.raises(EvalgateError, match=message):
        prediction_rows(records)


def test_the_command_on_a_table(cli, write):
    table = write("p.csv", 'id,answer,reference\n007,Paris,"[""Rome"", ""Paris""]"\nblank,,Rome\nopen,Oslo,\n')
    arguments = ("score", table, "--scorers", "Exact, nonempty", "--map", "prediction=answer")
    assert cli(*arguments, "--format", "csv").out.split() == [
        "id,exact,nonempty,mean",
        "007,1.0,1.0,1.0",
        "blank,0.0,0.0,0.0",
        "open,0.0,1.0,0.5",
    ]
    assert "1 record has no reference, and so can match none: `open`." in cli(*arguments).out
    assert document(TextScores.model_validate(cli(*arguments, "--json").json)).title == "Score: 3 records"


def test_the_help_names_every_scorer(cli):
    assert all(name in cli("score", "--help").out for name in SCORERS)


def test_a_rows_type_names_every_scorer():
    assert RecordScores.__optional_keys__ == {*SCORERS, "trial", "error", "no_reference"}


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "csv", "markdown"])
def test_an_address_is_hidden_in_every_format(cli, write, format):
    records = [{"id": "bob@example.com", "prediction": "a", "reference": "a", "error": "No mail for eve@example.com"}]
    result = cli("score", write("p.jsonl", records), "--format", format)
    assert "@example.com" not in result.out
    assert Redactor().text("bob@example.com") in result.out


def test_published_texts_give_their_reference_rouge_l(reference_data):
    for path, expected in json.loads((reference_data / "expected.json").read_text())["text"].items():
        means = evaluate(reference_data / path, ["rouge_l", "exact"])["means"]
        by_character = expected.get("rougeL_characters")
        wanted = pytest.approx(by_character or expected["rougeL_unicode_words"], abs=0.01 if by_character else 1e-6)
        assert means == {"rouge_l": wanted, "exact": pytest.approx(expected["raw_exact"], abs=1e-6)}, path


@pytest.mark.parametrize(
    "cell",
    ['[ "Rome", "L\'été\\n" ]', "['Rome', \"L'été\\n\"]", "['Rome'\n 'L\\'été\\xa0']"],
    ids=["json", "list", "array"],
)
def test_a_cell_may_list_references_as_pandas_writes_them(write, cell):
    quoted = cell.replace('"', '""')
    table = write("p.csv", "prediction,reference\n" + "".join(f'{p},"{quoted}"\n' for p in ("Rome", "L'été", "Oslo")))
    assert [row["mean"] for row in evaluate(table, "normalized_exact")["rows"]] == [1, 1, 0]
