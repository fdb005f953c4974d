import pytest

from evalgate.errors import EvalgateError
from tests.importers.result_files import load, outcomes, read


def scored(name, failures=(), **scores):
    results = {key: {"name": key, "value": value, "source": {"name": key.title()}} for key, value in scores.items()}
    failed = [{"name": each, "source": {"name": each}} for each in failures]
    return {"name": name, "inputs": name, "assertions": {}, "scores": results, "evaluator_failures": failed}


def test_repeats_and_failures():
    found = outcomes(read("pydantic-evals.head.json"))
    assert (found["gift-card-expiry"], found["invoice-copy"]) == ("PPF", "EEE")


def test_evaluator_failures_objects_and_scores_off_the_scale():
    rows = {row.input["q"]: row for row in read("pydantic-evals.outage.json")}
    assert {q: (row.passed, row.score) for q, row in rows.items()} == {
        "fine": (True, 0.75),
        "outage": (None, None),
        "wrong": (False, None),
        "crash": (None, None),
    }
    assert (rows["fine"].criteria, rows["fine"].output) == ({"EqualsExpected": 1, "tone": 0.5}, {"a": "yes"})
    assert [q for q, row in rows.items() if row.error] == ["crash"]


def test_unnamed_cases_go_by_their_inputs():
    document = load("pydantic-evals.outage.json")
    first, second = document["cases"][:2]
    first["name"], second["name"] = second["name"], first["name"]
    assert read(document) == read("pydantic-evals.outage.json")


def test_without_assertions_the_lowest_score_counts():
    report = {"name": "r", "cases": [scored("a", tone=1, facts=0), scored("b", ["Facts"], tone=1)]}
    assert outcomes(read(report)) == {"a": "F", "b": "U"}


def test_a_report_in_which_every_case_crashed():
    report = {"name": "r", "cases": [], "failures": [{"name": "a", "inputs": 1, "error_message": "boom"}]}
    assert outcomes(read(report)) == {"a": "E"}


def test_a_score_off_the_scale_is_refused_where_it_would_decide():
    report = {"name": "r", "cases": [scored("a", stars=4, tone=1)]}
    with pytest.raises(EvalgateError, match="`stars` gives 4"):
        read(report)
    assert outcomes(read(report, score="scores.tone")) == {"a": "P"}


def test_the_name_for_a_rerun_outlasts_a_mapped_id():
    report = {"name": "r", "cases": [scored("a", tone=1) | {"metadata": {"ticket": "T-1"}}]}
    assert [(row.id, row.harness_name) for row in read(report, id="metadata.ticket")] == [("T-1", "a")]
