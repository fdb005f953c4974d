"""Cases that are renamed, renumbered or edited, and baseline files that follow them."""

import json
import random
from pathlib import Path

import pytest

import evalgate
from evalgate.model.matching import match_cases
from tests.gate.designs import codes, rows
from tests.importers.result_files import FIXTURES
from tests.repos import commit, edit, git


def cases(numbers, **fields):
    return [{"id": at, "input": f"q{n}", "expected": f"a{n}", "score": n % 2} | fields for at, n in enumerate(numbers)]


def with_changes(run, positions, **fields):
    return [row | fields if at in positions else row for at, row in enumerate(run)]


def stored(path="b.jsonl"):
    return {line["id"]: line["trials"] for line in map(json.loads, Path(path).read_text().splitlines()[1:-1])}


def test_renumbered_cases_pair_by_content():
    verdict = evalgate.compare(cases(range(50)), cases(range(-1, 50)), deterministic=True)
    [suite] = verdict.suites
    assert (verdict.verdict, suite.new, suite.regressed, suite.renamed["2"]) == ("pass", ["0"], [], "1")


def test_a_renamed_case_can_still_regress_or_go_missing():
    head = with_changes(cases(range(-1, 50)), [2], score=0)
    assert evalgate.compare(cases(range(50)), head, deterministic=True).suites[0].regressed == ["2"]
    assert ("block", "missing") in codes(evalgate.compare(cases(range(50)), cases(range(1, 50))))


def test_another_input_is_an_edit_and_no_regression():
    head = [row | {"input": f"harder {row['id']}", "score": 0} if row["id"] < 6 else row for row in cases(range(50))]
    verdict = evalgate.compare(cases(range(50)), head, deterministic=True)
    assert (codes(verdict), verdict.suites[0].regressed) == ({("warn", "cases-edited")}, [])
    assert (len(verdict.suites[0].edited), verdict.suites[0].new) == (6, [])


def test_a_new_prompt_in_every_input_hides_nothing():
    head = [row | {"input": f"Be brief. {row['input']}"} for row in cases(range(50))]
    assert codes(evalgate.compare(cases(range(50)), head)) == {("warn", "cases-edited")}
    assert evalgate.compare(cases(range(50)), [row | {"score": 0} for row in head]).verdict == "block"


@pytest.mark.parametrize("expected", ["anything", None])
def test_a_weaker_expectation_needs_a_stated_reason(expected):
    verdict = evalgate.compare(cases(range(50)), with_changes(cases(range(50)), [1, 3, 5], expected=expected))
    assert codes(verdict) == {("warn", "expectation-changed"), ("block", "passes-by-change")}


def test_correcting_an_expectation_that_was_never_met_only_warns():
    head = with_changes(cases(range(50)), [0], expected="right", score=1)
    assert codes(evalgate.compare(cases(range(50)), head)) == {("warn", "expectation-changed")}


@pytest.mark.parametrize(
    "fields",
    [{"input": None, "expected": None}, {"expected": None}, {"error": "Timeout", "input": "?", "trial": 1}],
)
def test_saying_less_is_no_edit(fields):
    head = [row | fields for row in cases(range(20))]
    assert evalgate.compare(cases(range(20)), head).suites[0].edited == []


def test_spelling_spacing_and_secrets_are_no_edit():
    def run(asked, expected):
        return [{"id": "a", "input": asked, "expected": expected, "score": 1}]

    before, after = run("caf\u00e9\r\nfor jo@example.com", 4), run("cafe\u0301\nfor al@example.com ", "4")
    assert evalgate.compare(before, after).verdict == "pass"


def test_an_input_that_differs_from_trial_to_trial_is_not_compared():
    def run(trials):
        return [{"id": at, "trial": t, "input": f"{at} {t}", "score": 1} for at in range(9) for t in trials]

    assert evalgate.compare(run([0, 1]), run([2])).verdict == "pass"


@pytest.mark.parametrize("seed", range(10))
def test_any_shuffle_of_ids_is_undone(seed):
    pick = random.Random(seed)
    earlier = {f"{at} [{variant}]": f"i{at}:e{at}" for at in range(12) for variant in "xy"}
    order = pick.sample(range(12), 10)
    later = {f"{new} [{variant}]": f"i{old}:e{old}" for new, old in enumerate(order) for variant in "xy"}
    matching = match_cases(earlier, later)
    assert not matching.other_cases()
    assert all(earlier[matching.earlier_ids.get(id, id)] == digest for id, digest in later.items())
    assert all(new[-2] == old[-2] for new, old in matching.earlier_ids.items())


def test_shuffled_choices_are_the_same_case(write):
    log = json.loads((FIXTURES / "inspect.base.json").read_text())
    files = []
    for choices, target in ((["yes", "no"], "A"), (["no", "yes"], "B")):
        for sample in log["samples"]:
            sample |= {"choices": choices, "target": target}
        files.append(write(f"{target}.json", log))
    assert evalgate.compare(*files).suites[0].edited == []


def test_one_run_counts_once(cli, write):
    write("a.jsonl", rows("P", "F"))
    write("copy.jsonl", "".join(reversed(Path("a.jsonl").read_text().splitlines(keepends=True))).replace("\n", "\r\n"))
    write("other.jsonl", rows("P", "P"))
    assert "Counted once" in cli("baseline", "a.jsonl", "a.jsonl", "copy.jsonl", "-o", "b.jsonl").err
    for files in (["a.jsonl"], ["copy.jsonl", "other.jsonl"], ["other.jsonl"]):
        assert cli("baseline", *files, "-o", "b.jsonl", "--append").code == 0
    assert stored() == {"c000": "PP", "c001": "PF"}


def test_a_baseline_from_an_earlier_release_knows_its_own_run(cli, write):
    write("b.jsonl", '{"format":"evalgate/baseline/v1","pass_threshold":0.75}\n{"id":"c000","trials":"P"}\n')
    cli("baseline", write("a.jsonl", rows("P")), "-o", "b.jsonl", "--append")
    assert stored() == {"c000": "P"}


def test_an_update_keeps_the_trials_of_the_other_cases():
    evalgate.record_baseline([rows("PPPP", "FFFF", "PPFF", "PPPP")], "b.jsonl")
    evalgate.record_baseline([[*rows("P", "P", "F"), {"id": "new", "score": 1}]], "b.jsonl", update=True)
    assert stored() == {"c000": "PPPP", "c001": "P", "c002": "PPFF", "c003": "PPPP", "new": "P"}


def test_appending_follows_renames_and_drops_the_trials_of_edited_cases():
    evalgate.record_baseline([cases([1, 3, 5, 7])], "b.jsonl")
    evalgate.record_baseline([cases([3, 1, 9, 7])], "b.jsonl", append=True)
    assert stored() == {"0": "PP", "1": "PP", "2": "P", "3": "PP"}


def test_a_baseline_with_merge_conflicts_can_be_recorded_again(cli, write):
    for branch, letters in (("main", "PP"), ("one", "FP"), ("two", "PF")):
        if branch != "main":
            git("checkout", "-b", branch, "main")
        evalgate.record_baseline([rows(*letters)], "b.jsonl")
        commit()
    with pytest.raises(AssertionError, match="CONFLICT"):
        git("merge", "one")
    run = write("a.jsonl", rows("F", "F"))
    assert "merge conflicts" in cli("baseline", run, "-o", "b.jsonl", "--append").err
    assert (cli("baseline", run, "-o", "b.jsonl").code, stored()) == (0, {"c000": "F", "c001": "F"})


def test_a_gain_that_the_file_lacks_gets_a_prompt(cli, write):
    write("evalgate.toml", '[suites.main]\nrun = "run.jsonl"\nbaseline = "b.jsonl"\n')
    write("run.jsonl", rows(*["FFFF"] * 8, *["PPPP"] * 12))
    cli("baseline")
    commit()
    write("run.jsonl", rows(*"P" * 20))
    assert "better than its baseline in 8 cases" in cli("gate").out
    assert cli("baseline", "--update", "--suite", "main").code == 0
    assert cli("gate").out.startswith("evalgate: pass") and "better than" not in cli("gate").out
    commit()
    write("run.jsonl", rows(*"F" * 8, *"P" * 12))
    assert cli("gate").code == 20


@pytest.mark.parametrize("field", ["model", "task"])
def test_runs_of_different_systems_are_never_pooled(cli, write, field):
    one, other = (write(f"{name}.jsonl", rows("P", **{field: name})) for name in ("one", "other"))
    assert "not trials of one system" in cli("gate", "--run", one, "--run", other, "--baseline", one).err
    assert cli("gate", "--run", other, "--baseline", one).code == 0
    cli("baseline", one, "-o", "b.jsonl")
    assert f"another {field}" in cli("baseline", other, "-o", "b.jsonl", "--append").err
    edit(other, "c000", "c001")
    assert cli("baseline", one, other).code == 0


def test_inspect_logs_of_two_models_are_not_trials(cli, write):
    log = json.loads((FIXTURES / "inspect.base.json").read_text())
    log["eval"]["model"] = "another/model"
    result = cli("baseline", FIXTURES / "inspect.base.json", write("other.json", log))
    assert "is of the model `another/model`" in result.err


def test_an_id_is_the_same_in_any_unicode_spelling():
    verdict = evalgate.compare(
        [{"id": "caf\u00e9", "score": 1}], [{"id": "cafe\u0301", "score": 0}], deterministic=True
    )
    assert [reason.code for reason in verdict.reasons] == ["regressed"]
