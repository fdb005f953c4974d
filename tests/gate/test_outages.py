"""An outage is never green, and never the norm."""

import pytest

import evalgate
from tests.gate.designs import codes, judge_suites, rows
from tests.repos import commit


@pytest.mark.parametrize("letters", ["E" * 10, "P" + "U" * 9, "PPPPEEEUUU", ["PEE"] * 10])
def test_an_outage_is_no_baseline_and_no_pass(letters):
    evalgate.record_baseline([rows(*"P" * 10)], "baseline.jsonl")
    for append in (False, True):
        with pytest.raises(evalgate.EvalgateError, match=r"crashed or went unscored|no scored results"):
            evalgate.record_baseline([rows(*letters)], "baseline.jsonl", append=append)
    assert evalgate.compare(rows(*letters), rows(*letters)).verdict == "block"


def test_a_baseline_that_is_an_outage_shows_no_harm_and_so_gives_no_pass():
    assert codes(evalgate.compare(rows("P", *"U" * 99), rows("P", *"F" * 99))) == {("warn", "baseline-outage")}
    assert evalgate.compare(rows(*"E" * 100), rows(*"F" * 100)).verdict == "warn"


@pytest.mark.parametrize("floor", ["min_pass_rate", "min_mean", "min_case_pass_rate"])
@pytest.mark.parametrize("head", [[*"U" * 50, *"P" * 50], ["PU"] * 100])
def test_unscored_trials_do_not_help_to_meet_a_floor(floor, head):
    assert ("block", floor) in codes(judge_suites([(rows(*"P" * 100), rows(*head))], f"{floor} = 0.95"))


def test_in_ci_a_baseline_that_exists_on_neither_side_is_an_error(cli, write, monkeypatch):
    write("evalgate.toml", '[suites.a]\nrun = "run.jsonl"\nbaseline = "typo.jsonl"\n')
    write("run.jsonl", rows(*"PPP"))
    commit()
    monkeypatch.setenv("CI", "true")
    result = cli("gate")
    assert (result.code, "neither this change nor the base commit" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("fields", "settled_by", "passing"),
    [
        ({"passed": True, "score": 0}, "score=score", 0),
        ({"passed": False, "score": 1}, "passed=passed", 0),
        ({"passed": True, "error": "Timeout"}, "error=error", 0),
        ({"passed": True, "success": "no"}, "passed=success", 0),
        ({"passed": True, "success": "no"}, "passed=passed", 20),
    ],
)
def test_fields_that_contradict_each_other_throughout_are_refused(cli, write, fields, settled_by, passing):
    run = write("run.jsonl", [{"id": number, **fields} for number in range(20)])
    refused = cli("gate", "--run", run)
    assert (refused.code, f"--map {settled_by}" in refused.err) == (2, True)
    assert cli("gate", "--run", run, "--map", settled_by, "--format", "json").json["suites"][0]["passing"] == passing


def test_scores_that_run_against_the_verdicts_are_refused():
    run = [{"id": n, "passed": n > 3, "score": 0.02 if n > 3 else 0.9} for n in range(20)]
    with pytest.raises(evalgate.EvalgateError, match="lower_is_better"):
        evalgate.read_run(run)


def test_a_few_rows_may_disagree():
    run = [{"id": n, "passed": True, "score": int(n > 3)} for n in range(20)]
    assert evalgate.compare(run, run).suites[0].passing == 20
