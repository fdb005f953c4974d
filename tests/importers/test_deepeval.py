import pytest

from tests.importers.result_files import load, outcomes, read


def metric(score, success, name="Relevancy", **fields):
    return {"name": name, "score": score, "success": success, "threshold": 0.5} | fields


def case(name, *metrics, input="hi", **fields):
    success = all(each["success"] is not False or each.get("flaky") for each in metrics)
    return {"name": name, "input": input, "success": success, "metricsData": list(metrics)} | fields


def run(*cases, conversations=()):
    return read({"testCases": list(cases), "conversationalTestCases": list(conversations)})


def test_a_row_has_each_metric():
    rows = read("deepeval.head.json")
    assert read({"testRunData": load("deepeval.head.json")}) == rows
    row = next(row for row in rows if row.id == "refund-window")
    assert (row.passed, row.score, row.criteria) == (False, 0.5, {"Exact Match": 0, "Tool Correctness": 1})
    assert (row.latency, row.cost, row.tags) == (0.78, 0.00038, ("refunds",))


def test_without_a_case_id_the_test_name_serves():
    document = load("deepeval.head.json")
    for each in document["testCases"]:
        del each["metadata"]
    assert outcomes(read(document))["test_agent[gift-card-expiry]"] == "PPF"


@pytest.mark.parametrize("name", ["test_case_{}", "test_agent[test_case{}]", "test_agent[row{}]"])
def test_numbered_cases_go_by_their_input(name):
    def numbered(*inputs):
        return outcomes(run(*(case(name.format(at), metric(1, q == "a"), input=q) for at, q in enumerate(inputs))))

    assert len(numbered("a", "b")) == 2
    assert numbered("a", "b").items() < numbered("c", "b", "a").items()


def test_two_tests_of_one_case_stay_apart():
    tests = [case(f"{name}[x]", metric(1, True), metadata={"case_id": "x"}) for name in ("test_tone", "test_facts")]
    assert list(outcomes(run(*tests)).values()) == ["P", "P"]


@pytest.mark.parametrize(
    ("metrics", "passed", "score"),
    [
        ([metric(1, True), metric(None, False, "Judge", error="429")], None, None),
        ([metric(0, False), metric(None, False, "Judge", error="429")], False, None),
        ([metric(1, True), metric(0, False, "Shaky", flaky=True)], True, 1),
        ([metric(0.25, None, threshold=None)], None, 0.25),
        ([], None, None),
        ([metric(7, True)], True, None),
        ([metric(float("nan"), False)], False, None),
        ([metric(0.25, True, "Toxicity")], True, 0.75),
        ([metric(0.75, False, "Toxicity")], False, 0.25),
        ([metric(0, True, "Toxicity", threshold=0, strictMode=True)], True, 1),
    ],
)
def test_metrics(metrics, passed, score):
    [row] = run(case("a", *metrics))
    assert (row.passed, row.score, row.error) == (passed, score, None)


def test_traces_carry_metrics_and_crashes():
    scored = case("a", trace={"llmSpans": [{"metricsData": [metric(0.25, False)]}]}, success=False)
    crashed = case("b", trace={"status": "ERRORED", "toolSpans": [{"error": "timeout"}]})
    assert [(row.score, row.error) for row in run(scored, crashed)] == [(0.25, None), (None, "timeout")]


def test_a_conversation_goes_by_its_opening():
    def conversation(reply):
        turns = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": reply}]
        return run(conversations=[case("conversational_test_case_0", metric(1, True), input=None, turns=turns)])[0]

    assert conversation("hello").id == conversation("good day").id
    assert (conversation("hello").input, conversation("hello").output) == ("hi", "hello")


def test_the_name_for_a_rerun_is_the_tests_own_without_its_repeat():
    names = ["test_agent[golden4-1-2]", "test_agent[golden4-2-2]"]
    rows = run(*(case(name, metric(1, True), metadata={"case_id": "refund"}) for name in names))
    assert [(row.id, row.harness_name) for row in rows] == [("refund", "test_agent[golden4]")] * 2
