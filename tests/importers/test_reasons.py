"""Why a trial failed, and which tools it called, from each tool's file."""

import pytest

from tests.importers.result_files import load, read


def test_inspect_gives_the_explanations_of_scorers_that_withheld_marks():
    log = load("inspect.head.json")
    log["samples"] = log["samples"][:1]
    call = {"id": "c1", "function": "lookup", "arguments": {"order": 7}}
    log["samples"][0] |= {
        "scores": {"fact": {"value": "I", "explanation": "Wrong date"}, "tone": {"value": "C", "explanation": "Fine"}},
        "messages": [{"role": "assistant", "tool_calls": [call]}, {"tool_call_id": "c1", "content": "shipped"}],
    }
    row = read(log)[0]
    assert row.reason == "fact: Wrong date"
    assert row.steps == [{"op": "lookup", "input": {"order": 7}, "output": "shipped"}]


def test_an_explanation_that_repeats_the_answer_is_no_reason():
    assert {row.reason for row in read("inspect.head.json")} == {None}


def test_promptfoo_gives_its_failing_assertions():
    result = load("promptfoo.head.json")["results"]["results"][0]
    components = [{"pass": False, "reason": "Too curt"}, {"pass": True, "reason": "Assertion passed"}]
    result |= {"success": False, "failureReason": 1, "gradingResult": {"pass": False, "componentResults": components}}
    result["response"] = {"output": [{"type": "function", "function": {"name": "refund", "arguments": "{}"}}]}
    [row] = read([result])
    assert (row.reason, row.steps) == ("Too curt", [{"op": "refund", "input": "{}"}])


def test_deepeval_gives_its_failing_metrics():
    metrics = [{"name": "Tone", "success": False, "reason": "Rude"}, {"name": "Fact", "success": True, "reason": "Ok"}]
    case = {"name": "a", "metricsData": metrics, "toolsCalled": [{"name": "find", "inputParameters": {"q": 1}}]}
    [row] = read({"testCases": [case], "conversationalTestCases": []})
    assert (row.reason, row.steps) == ("Tone: Rude", [{"op": "find", "input": {"q": 1}}])


def test_pydantic_evals_gives_its_failing_assertions_and_low_scores():
    assertions = {"Judge": {"value": False, "reason": "Invents"}, "Short": {"value": False}, "Kind": {"value": True}}
    case = {"name": "a", "inputs": "q", "assertions": assertions, "scores": {"fit": {"value": 0.2, "reason": "Vague"}}}
    assert read({"name": "task", "cases": [case]})[0].reason == "Judge: Invents\nShort: failed\nfit: Vague"


def test_a_junit_message_is_a_reason_and_no_output():
    [row] = read(b'<testsuite><testcase name="a"><failure message="assert 1 == 2"/></testcase></testsuite>')
    assert (row.reason, row.output) == ("assert 1 == 2", None)


@pytest.mark.parametrize("key", ["reason", "explanation", "Rationale"])
def test_plain_rows(key):
    assert read([{"id": "a", "passed": False, key: "Off topic"}])[0].reason == "Off topic"
