import re

import pytest

from evalgate.errors import EvalgateError
from tests.importers.result_files import load, outcomes, read

OUTAGE = {"pass": False, "score": 0, "reason": "429", "metadata": {"graderError": True}}
FAILED, PASSED = {"pass": False, "score": 0, "reason": "Expected 30"}, {"pass": True, "score": 1}


def result(description=None, vars=None, provider="gpt", prompt="Answer {{q}}", column=0, checks=(), **fields):
    test = {"description": description, "vars": {"q": "hi"} if vars is None else vars, "assert": list(checks)}
    return {
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": "rendered", "label": prompt},
        "promptIdx": column,
        "testCase": test,
        "response": {"output": "hello"},
        "success": True,
        "score": 1,
        "namedScores": {},
        "failureReason": 0,
    } | fields


def ids(*results):
    return [row.id for row in read(list(results))]


def test_a_row_has_the_tools_figures():
    rows = read("promptfoo.head.json")
    assert outcomes(rows)["gift-card-expiry"] == "PPF"
    assert outcomes(rows)["invoice-copy"] == "EEE"
    row = next(row for row in rows if row.id == "refund-window")
    assert (row.score, row.passed, row.error, row.latency, row.criteria) == (0.5, False, None, 0.031, {"correct": 0})
    assert (row.input, row.expected) == ("How long do I have to return a kettle?", "30 days")


def test_jsonl_and_the_node_summary_match_the_whole_file():
    summary = load("promptfoo.head.json")["results"]
    assert read(summary["results"]) == read(summary) == read("promptfoo.head.json")


@pytest.mark.parametrize("description", [None, "", "Row #1"])
def test_an_undescribed_test_goes_by_its_variables(description):
    [id] = ids(result(description))
    assert id.startswith("input-")
    later = result("Row #2", provider="claude", prompt="New {{q}}", testIdx=1, checks=[{"value": "x"}])
    assert id in ids(result(vars={"q": "first"}, provider="claude", prompt="New {{q}}"), later)


def test_a_shared_system_prompt_is_no_part_of_an_id():
    def run(system):
        summary = {"version": 3, "stats": {}, "results": [result(vars={"q": "hi", "system": system})]}
        return read({"results": summary, "config": {"defaultTest": {"vars": {"system": system}}}})

    assert run("Be brief.") == run("Be kind.")


def test_tests_that_share_a_description_or_variables_stay_apart():
    tests = [result("refund", {"q": q}, checks=[{"value": v}]) for q, v in (("a", 1), ("b", 1), ("b", 2), ("b", 2))]
    assert sorted(outcomes(read(tests)).values()) == ["P", "P", "PP"]
    assert ids(*tests) == ids(*reversed(tests))


def test_a_test_with_nothing_to_go_by_is_refused():
    with pytest.raises(EvalgateError, match=r"only by position.*`description`"):
        ids(result(vars={}))


def test_providers_are_separate_cases_of_one_group():
    rows = read([result("a", provider="gpt"), result("a", provider="claude", column=1)])
    assert [(row.id, row.group) for row in rows] == [("a [claude]", "a"), ("a [gpt]", "a")]


def test_a_labelled_provider_keeps_its_ids_when_its_model_changes():
    def run(model):
        return ids(result("a") | {"provider": {"id": model, "label": "fast"}}, result("a", provider="big", column=1))

    assert run("gpt-4o") == run("gpt-5") == ["a [big]", "a [fast]"]


def test_prompts_are_named_by_label_or_file_and_never_by_position():
    labels = ["Hi {{q}}", "concise", "prompts/long.txt: You are {{q}}", "make.py:build", "Dear {{q}}"]

    def named(labels):
        given = [result("a", prompt=text, column=at, response={"output": text}) for at, text in enumerate(labels)]
        return {row.output: row.id for row in read(given)}

    found = named(labels)
    assert found == named(labels[::-1])
    assert [found[label] for label in labels[1:4]] == ["a [concise]", "a [prompts/long.txt]", "a [make.py:build]"]
    assert found["Hi {{q}}"] != found["Dear {{q}}"]
    assert re.fullmatch(r"a \[prompt-[0-9a-f]{8}\]", found["Hi {{q}}"])


def test_two_providers_of_one_name_are_refused():
    with pytest.raises(EvalgateError, match=r"both go by.*`label`"):
        ids(result("a"), result("a", column=1))


def test_a_tests_own_provider_is_no_second_column():
    own = result("b", provider="special")
    own["testCase"]["provider"] = "special"
    assert ids(result("a"), own) == ["a", "b"]


@pytest.mark.parametrize(
    ("parts", "outcome"),
    [
        ([PASSED, OUTAGE], "U"),
        ([{"pass": False, "score": 0, "reason": "API error: 500"}], "U"),
        ([{"pass": False, "componentResults": [OUTAGE]}, OUTAGE], "U"),
        ([FAILED, OUTAGE], "F"),
    ],
)
def test_a_grader_outage_is_not_a_zero(parts, outcome):
    grading = {"pass": False, "componentResults": parts}
    given = [result("a", success=False, score=0, failureReason=1, error="x", gradingResult=grading)]
    assert outcomes(read(given)) == {"a": outcome}
    assert read(given)[0].score is read(given, score="score")[0].score is None


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"failureReason": 2, "error": "timeout", "response": None}, "E"),
        ({"failureReason": 2, "error": "500", "response": {"error": "500", "output": "part"}}, "E"),
        ({"error": "No output", "response": {}}, "E"),
        ({"failureReason": 2, "error": "Aborted: grading"}, "U"),
        ({"failureReason": 2, "error": "Evaluation exceeded max duration of 10ms", "response": None}, "U"),
        ({"failureReason": 1, "error": "Expected 30", "gradingResult": None}, "F"),
    ],
)
def test_whose_error_it_is(fields, outcome):
    assert outcomes(read([result("a", success=False, score=0, **fields)])) == {"a": outcome}


def test_odd_scores_objects_and_cached_responses():
    response = {"output": {"answer": 4}, "cached": True}
    [row] = read([result("a", score=12, namedScores={"words": 12}, response=response, latencyMs=1, cost=0)])
    assert (row.passed, row.score, row.output, row.latency, row.cost) == (True, None, {"answer": 4}, None, None)


def test_only_the_providers_own_reply_makes_a_trial_cached():
    reply = result("a", response={"output": "hello", "cached": True})
    grader = result("b", gradingResult=PASSED | {"metadata": {"cachedResponse": True}}, tokenUsage={"cached": 12})
    assert [row.is_cached for row in read([reply, grader])] == [True, False]


def test_the_name_for_a_rerun_is_the_description_as_written():
    rows = read([result("a"), result("b  c"), result("d", vars={"case_id": "e"})])
    assert [(row.id, row.harness_name) for row in rows] == [("a", None), ("b c", "b  c"), ("e", "d")]
