"""Metrics that are better low, and scorers that only guard."""

import pytest

import evalgate
from evalgate.model.direction import is_well_known_as_better_low
from tests.gate.designs import codes, judge_suites
from tests.repos import commit


@pytest.mark.parametrize(
    "name", ["toxicity", "Toxicity Score", "scores.toxicity.value", "wordErrorRate", "word_perplexity", "wer,none"]
)
def test_well_known_names(name):
    assert is_well_known_as_better_low(name)


@pytest.mark.parametrize("name", ["score", "answer", "no_toxicity", "hallucination_free", "error_handling", "filter"])
def test_other_names(name):
    assert not is_well_known_as_better_low(name)


def inspect_log(value, name="toxicity"):
    samples = [{"id": f"c{n}", "epoch": 1, "input": f"q{n}", "scores": {name: {"value": value}}} for n in range(20)]
    return [{"status": "success", "eval": {"task": "t", "model": "m", "dataset": {}}, "samples": samples}]


def lm_eval_samples(value):
    return [
        {"doc_id": n, "doc": {"id": n}, "filtered_resps": ["a"], "metrics": ["wer"], "wer": value} for n in range(20)
    ]


def pydantic_report(value, assertions=None):
    scores = {"toxicity": {"name": "toxicity", "value": value}}
    cases = [{"name": f"c{n}", "inputs": n, "assertions": assertions or {}, "scores": scores} for n in range(20)]
    return [{"name": "report", "cases": cases}]


def promptfoo_results(value, assertions=()):
    result = {"provider": {"id": "p"}, "prompt": {}, "success": True, "score": 1, "namedScores": {"toxicity": value}}
    return [result | {"testCase": {"description": f"c{n}", "assert": list(assertions)}} for n in range(20)]


def plain_criteria(value):
    return [{"id": n, "passed": True, "criteria": {"toxicity": value}} for n in range(20)]


@pytest.mark.parametrize(
    ("results", "good", "bad"),
    [
        (inspect_log, 0.01, 0.99),
        (lambda value: inspect_log(value, "perplexity"), 4, 90),
        (lm_eval_samples, 0.01, 0.99),
        (pydantic_report, 0.01, 0.99),
        (lambda value: pydantic_report(value, {"ran": {"value": True}}), 0.01, 0.99),
        (promptfoo_results, 0.01, 0.99),
        (plain_criteria, 0.01, 0.99),
        # Here the tool says that 1 is good.
        (lambda value: inspect_log(value, "hallucination"), "C", "I"),
        (lambda value: promptfoo_results(value, [{"type": "llm-rubric", "metric": "toxicity"}]), 0.99, 0.01),
    ],
)
def test_only_the_harmful_direction_blocks(results, good, bad):
    evalgate.record_baseline([results(good)], "good.jsonl")
    assert evalgate.compare("good.jsonl", results(bad)).verdict == "block"
    assert evalgate.compare(results(bad), results(good)).verdict == "pass"


@pytest.mark.parametrize(
    ("column", "settings", "verdict"),
    [
        ("toxicity", 'map = {score = "toxicity"}', "block"),
        ("toxicity", 'map = {score = "toxicity"}\nhigher_is_better = "toxicity"', "pass"),
        ("rudeness", 'map = {score = "rudeness"}\nlower_is_better = ["Rudeness"]', "block"),
        ("score", 'lower_is_better = ["score"]', "block"),
    ],
)
def test_the_config_gives_a_direction(column, settings, verdict):
    sides = [[{"id": n, column: value} for n in range(20)] for value in (0.01, 0.99)]
    assert judge_suites([sides], settings).verdict == verdict


def test_one_scorers_gain_does_not_pay_for_another():
    def log(facts, style):
        [made] = inspect_log(facts, "facts")
        for sample in made["samples"]:
            sample["scores"]["style"] = {"value": style}
        return [made]

    [reason] = evalgate.compare(log(0.7, 0.1), log(0.1, 0.7)).reasons
    assert (reason.code, "criterion `facts` fell from 0.7 to 0.1" in reason.message) == ("part-collapse", True)


def test_a_baseline_that_holds_the_metric_as_it_came_is_not_compared_as_if_it_were_turned(write):
    lines = [{"id": f"c{n}", "trials": "F", "scores": [0.01]} for n in range(20)]
    old = write("old.jsonl", [{"format": "evalgate/baseline/v1", "pass_threshold": 0.75, "ruler": None}, *lines])
    assert ("block", "direction-changed") in codes(evalgate.compare(old, inspect_log(0.99)))


def test_turning_a_metric_round_to_hide_its_fall_blocks(cli, write):
    suite = '[suites.a]\nrun = "run.jsonl"\nbaseline = "run.jsonl"\n'
    write("evalgate.toml", suite)
    write("run.jsonl", [{"id": n, "score": 1} for n in range(20)])
    commit()
    write("evalgate.toml", suite + 'lower_is_better = "score"')
    write("run.jsonl", [{"id": n, "score": 0} for n in range(20)])
    assert cli("gate").code == 20


GUARDED = ["exact", "nonempty", "no_refusal", "no_placeholder"]


@pytest.mark.parametrize(
    ("prediction", "reference", "score"), [("Lyon", "Paris", 0), ("Paris", "Paris", 1), ("", "", 0)]
)
def test_a_guard_can_fail_an_answer_and_never_lifts_one(cli, write, prediction, reference, score):
    write(
        "p.jsonl",
        [
            {"id": "a", "prediction": prediction, "reference": reference},
            {"id": "b", "prediction": "x", "reference": "x"},
        ],
    )
    write("evalgate.toml", f'[suites.s]\npredictions = "p.jsonl"\nscorers = {GUARDED}\nmin_pass_rate = 1.0\n')
    assert evalgate.run_gate().verdict == ("pass" if score else "block")
    cli("score", "p.jsonl", "--scorers", ",".join(GUARDED), "-o", "scores.json")
    assert evalgate.read_run("scores.json")[0].score == score
