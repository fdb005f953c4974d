"""A case keeps its partner in the baseline, whatever else changes in a tool's file."""

import uuid
from pathlib import Path

import pytest

from tests.importers.result_files import outcomes, read
from tests.repos import commit, edit, git

CASES = range(10)


def promptfoo(providers=("small",), prompts=("short",), broken=(), variables=dict, **response):
    results = []
    for number in CASES:
        columns = [(provider, prompt) for provider in providers for prompt in prompts]
        for position, (provider, prompt) in enumerate(columns):
            passes = provider not in broken
            result = {"provider": {"id": provider}, "prompt": {"raw": "text", "label": prompt}, "promptIdx": position}
            result["testCase"] = {"vars": {"q": f"question {number}"} | variables()}
            results.append(result | {"success": passes, "score": int(passes), "response": {"output": "x"} | response})
    return {"results": {"version": 3, "stats": {}, "results": results}}


def inspect_log(**wrong):
    """Each keyword is a scorer, with the samples that it finds wrong."""
    samples = []
    for number in CASES:
        scores = {name: {"value": "I" if number in numbers else "C"} for name, numbers in wrong.items()}
        samples.append({"id": f"s{number}", "input": f"question {number}", "scores": scores})
    return {"status": "success", "eval": {"task": "t", "model": "m", "dataset": {}}, "samples": samples}


@pytest.fixture
def gate(cli, write):
    def call(base, head, *options):
        files = ("--baseline", write("base", base), "--run", write("head", head))
        verdict = cli("gate", *files, "--format", "json", "--evidence", "evidence.json", *options).json
        assert cli("reproduce", "evidence.json", "--format", "json").json["fingerprint"] == verdict["fingerprint"]
        return verdict

    return call


def codes(verdict):
    return [reason["code"] for reason in verdict["reasons"]]


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ({}, {"providers": ("small", "large")}),
        ({}, {"prompts": ("long", "short")}),
        ({"prompts": ("long", "short")}, {"providers": ("small", "large"), "prompts": ("long", "short")}),
        ({"prompts": ("Say {{q}}", "Tell {{q}}")}, {"prompts": ("Please say {{q}}", "Tell {{q}}")}),
        ({"prompts": ("a: p/a.txt: Say", "b: p/b.txt: Tell")}, {"prompts": ("a: p/a.txt: Do", "b: p/b.txt: Go")}),
        ({"prompts": ("p\\a.txt: Say", "p\\b.txt: Tell")}, {"prompts": ("p/a.txt: Say", "p/b.txt: Tell")}),
        ({"variables": lambda: {"sessionId": str(uuid.uuid4()), "threadId": str(uuid.uuid4())}},) * 2,
    ],
)
def test_promptfoo_cases_stay_paired(gate, base, head):
    assert codes(gate(promptfoo(**base), promptfoo(**head))) == []
    assert gate(promptfoo(**base), promptfoo(**head, broken=["small"]))["verdict"] == "block"


def test_a_removed_provider_is_missing_and_the_other_is_compared(gate):
    verdict = gate(promptfoo(providers=("small", "large")), promptfoo())
    [missing] = verdict["reasons"]
    assert [id.endswith(" [large]") for id in missing["cases"]] == [True] * 10


def test_a_wholly_cached_run_is_said_to_be_so(gate):
    assert "cached replies for every case" in str(gate(promptfoo(), promptfoo(cached=True)))


def test_paths_as_ids_pair_across_operating_systems(gate):
    assert codes(gate([{"id": "cases\\a.md", "score": 1}], [{"id": "cases/a.md", "score": 1}])) == []


def test_promptfoos_version_2():
    results = []
    for prompt, passes in (("Say {{q}}", True), ("Tell {{q}}", False)):
        results.append({"prompt": {"raw": "x", "display": prompt}, "vars": {"q": "a"}, "success": passes})
    assert sorted(outcomes(read({"version": 2, "stats": {}, "results": results})).values()) == ["F", "P"]


@pytest.mark.parametrize(
    ("kind", "reason", "outcome"),
    [
        ("llm-rubric", "Error: The model is overloaded", "U"),
        ("factuality", 'Got response: {"error": 503}', "U"),
        ("not-llm-rubric", "Could not extract JSON from llm-rubric response", "U"),
        ("similar", "No embedding", "U"),
        ("llm-rubric", "Error handling is not explained", "F"),
        ("llm-rubric", "No output format is given", "F"),
        ("javascript", "Error: the total is wrong", "F"),
    ],
)
def test_a_graders_error_is_no_failure(kind, reason, outcome):
    document = promptfoo()
    component = {"pass": False, "score": 0, "reason": reason, "assertion": {"type": kind}}
    for result in document["results"]["results"]:
        result |= {"success": False, "gradingResult": {"pass": False, "componentResults": [component]}}
    assert set(outcomes(read(document)).values()) == {outcome}


def deepeval(fails, flaky):
    tests = [{"name": f"test_{number}", "metricsData": [{"success": True}]} for number in CASES]
    tests[0] |= {"flaky": flaky, "metricsData": [{"success": not fails}]}
    return {"testCases": tests, "conversationalTestCases": []}


@pytest.mark.parametrize("marked_in_baseline", [True, False])
def test_a_case_that_deepeval_marks_flaky(gate, marked_in_baseline):
    [suite] = gate(deepeval(False, marked_in_baseline), deepeval(True, True))["suites"]
    assert (suite["flaky"], suite["regressed"]) == ((["test_0"], []) if marked_in_baseline else ([], ["test_0"]))


def test_adding_a_scorer_renames_nothing(gate):
    assert codes(gate(inspect_log(fact=[]), inspect_log(fact=[], tone=[]))) == []


def test_removing_a_scorer_is_no_pass(gate):
    assert "criterion-missing" in codes(gate(inspect_log(fact=[], tone=[]), inspect_log(fact=[])))


def test_a_scorer_that_falls_in_cases_that_failed_already_blocks(gate):
    assert gate(inspect_log(fact=[], tone=CASES), inspect_log(fact=CASES, tone=CASES))["verdict"] == "block"
    one_more = gate(inspect_log(fact=[], tone=[1]), inspect_log(fact=[1], tone=[1]), "--deterministic")
    assert one_more["verdict"] == "block"


def by_scorer():
    """A baseline as it was written when each scorer was a case."""
    cases = [{"id": f"s{n} [{name}]", "trials": "P", "group": f"s{n}"} for n in CASES for name in ("fact", "tone")]
    return [{"format": "evalgate/baseline/v1", "pass_threshold": 0.75}, *cases]


def test_a_baseline_with_a_case_for_each_scorer_is_compared_and_gets_its_step(gate):
    [step] = gate(by_scorer(), inspect_log(fact=[], tone=[]))["reasons"]
    assert (step["code"], step["level"], "evalgate baseline" in step["remedy"]) == ("old-ids", "warn", True)
    assert gate(by_scorer(), inspect_log(fact=CASES, tone=[]))["verdict"] == "block"
    assert gate(by_scorer(), inspect_log(fact=[], other=[]))["verdict"] == "block"


def test_that_step_settles_it(cli, write):
    write("evalgate.toml", '[suites.s]\nrun = "log.json"\nbaseline = "baseline.jsonl"\n')
    write(".gitignore", "log.json")
    write("baseline.jsonl", by_scorer())
    base = commit()
    write("log.json", inspect_log(fact=[], tone=[]))
    assert cli("baseline", "--suite", "s").code == 0
    assert "[fact]" not in Path("baseline.jsonl").read_text()
    assert codes(cli("gate", "--base", base, "--format", "json").json) == []


def test_a_history_with_a_case_for_each_scorer(cli, write):
    write("evalgate.toml", '[suites.s]\nrun = "log.json"\nhistory = true\n')
    write(".gitignore", "log.json")
    write("log.json", [{"id": case["id"], "group": case["group"], "score": 1} for case in by_scorer()[1:]])
    base = commit()
    assert cli("record").code == 0
    commit()
    write("log.json", inspect_log(fact=CASES, tone=[]))
    assert cli("gate", "--base", base).code == 20
    write("log.json", inspect_log(fact=[], tone=[]))
    assert codes(cli("gate", "--base", base, "--format", "json").json) == ["old-ids"]
    assert cli("record").code == 0
    assert codes(cli("gate", "--base", git("rev-parse", "HEAD"), "--format", "json").json) == []


def test_a_baseline_without_digests_and_with_other_ids_gets_its_step(gate):
    baseline = [by_scorer()[0], *({"id": str(number), "trials": "P"} for number in CASES)]
    [step] = gate(baseline, inspect_log(fact=[]))["reasons"]
    assert (step["level"], "If you upgraded evalgate" in step["remedy"]) == ("block", True)


def test_a_change_cannot_pass_by_shrinking_the_scale(cli, write):
    write("evalgate.toml", '[suites.s]\nrun = "run.jsonl"\nbaseline = "baseline.jsonl"\nscale = [0, 10]\n')
    write(".gitignore", "run.jsonl")
    write("run.jsonl", [{"id": number, "score": 10} for number in CASES])
    assert cli("baseline").code == 0
    base = commit()
    write("run.jsonl", [{"id": number, "score": 5} for number in CASES])
    edit("evalgate.toml", "[0, 10]", "[0, 5]")
    verdict = cli("gate", "--base", base, "--format", "json").json
    assert (verdict["verdict"], "Changes `scale`" in str(verdict["reasons"])) == ("block", True)
