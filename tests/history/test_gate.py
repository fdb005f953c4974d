"""A change judged against the history."""

import random
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from evalgate.config.settings import Suite
from evalgate.gate.history.contrast import FALL, contrasts
from evalgate.gate.history.pool import pool
from evalgate.gate.history.record import entry_of
from evalgate.gate.history.timeline import Timeline
from evalgate.model.collect import collect
from evalgate.model.row import Row
from tests.benchmarks.lives import Project, changed
from tests.repos import commit, edit, git


def entries(*runs):
    start = datetime(2027, 1, 1, tzinfo=UTC)
    collected = [collect([[Row(**row) for row in rows]], 0.75) for rows in runs]
    return [entry_of(run, [], f"{at:040x}", start + timedelta(at)) for at, run in enumerate(collected)]


def pooled(*runs, **settings):
    return pool(entries(*runs), Suite(**settings))


def by_record(*cases, **fields):
    """A run for each letter of the cases."""
    return [
        [{"id": f"c{case}", "passed": letters[at] == "P", **fields} for case, letters in enumerate(cases)]
        for at in range(len(cases[0]))
    ]


def trials(found):
    return [case.trials for case in found.baseline.cases.values()]


def test_with_no_record_it_says_so_and_warns(team, monkeypatch):
    monkeypatch.setenv("CI", "true")
    judged = team.start().gate()
    assert (judged.verdict, judged.codes, judged.json["command"].endswith("--history none")) == (
        "warn",
        ["no-history"],
        True,
    )


def test_a_baseline_file_serves_until_the_first_record(team):
    team.start('baseline = "baseline.jsonl"').run()
    team.cli("baseline")
    commit()
    git("push")
    assert team.gate(failing=range(10)).verdict == "block"
    team.merge(failing=range(10))
    assert team.gate(failing=range(10)).verdict == "pass"


def test_records_are_trials(team):
    team.start(records=1)
    assert team.gate(failing=range(3)).verdict == "warn"
    for _ in range(3):
        team.merge()
    judged = team.gate(failing=range(3))
    assert (judged.verdict, judged.suite["highlights"][0]["worst"][0]["base"]) == ("block", "PPPP")
    assert f"compared with the record of `{team.commit[:7]}` (the base, from today) and 3 more" in judged.notes


@pytest.mark.parametrize("earlier", [1, 2, 8])
def test_undoing_an_improvement_blocks(team, earlier):
    team.start(records=earlier, failing=range(8))
    assert team.gate().verdict == "pass"
    team.merge()
    assert team.gate().verdict == "pass"
    assert team.gate(failing=range(8)).verdict == "block"


def test_only_records_at_and_before_the_base_count(team):
    team.start(records=2, failing=range(10))
    git("checkout", "-b", "pr")
    team.write("change.txt", "")
    commit()
    team.run()
    team.record()
    git("checkout", "main")
    team.merge()
    git("checkout", "pr")
    judged = team.gate(failing=range(10))
    assert (judged.verdict, len(judged.history["records"])) == ("pass", 2)


def test_the_printed_command_and_the_evidence_pin_the_history(team):
    team.start(records=2)
    first = team.gate("--evidence", "../evidence.json", failing=[1])
    kept = Path("out/run.jsonl").read_text()
    team.run(failing=[2])
    team.record()
    Path("out/run.jsonl").write_text(kept)
    assert team.judge().json["fingerprint"] != first.json["fingerprint"]
    assert team.judge(*shlex.split(first.json["command"])[2:]).json == first.json
    assert (
        team.cli("reproduce", "../evidence.json", "--format", "json").json["fingerprint"] == first.json["fingerprint"]
    )
    assert team.cli("reproduce", "../evidence.json", "--here").code == 10


def test_a_shallow_clone_finds_the_same_records_and_a_hook_does_not_fetch(team, monkeypatch):
    team.start(records=4)
    team.record("--push")
    for _ in range(3):
        commit()
    git("push")
    full = team.gate(failing=range(3))
    assert (full.verdict, full.history["commits_behind"]) == ("block", 3)
    git("clone", "--depth=1", Path("../origin.git").resolve().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    assert "has no record" not in team.cli("hook", "gate").out
    assert git("for-each-ref", "refs/remotes/origin/evalgate-history") == ""
    monkeypatch.setenv("CI", "true")
    assert team.gate(failing=range(3)).json["fingerprint"] == full.json["fingerprint"]


def test_a_hook_judges_committed_results_by_what_is_fetched(team):
    team.start(records=4)
    team.run(failing=range(3))
    git("add", "--force", "out/run.jsonl")
    Path("../origin.git").rename("../away.git")
    assert team.cli("hook", "gate").code == 20


def test_a_history_that_cannot_be_fetched_is_an_error_in_ci_and_a_note_elsewhere(team, monkeypatch):
    team.start(records=1)
    team.record("--push")
    Path("../origin.git").rename("../away.git")
    assert "could not be fetched" in team.gate().notes
    monkeypatch.setenv("CI", "true")
    assert "the history could not be fetched" in team.cli("gate").err


def test_ci_goes_only_by_published_records(team, monkeypatch):
    team.start(records=4)
    team.record("--push")
    team.accept()
    team.merge(failing=range(20))
    monkeypatch.setenv("CI", "true")
    judged = team.gate(failing=range(20))
    assert (judged.verdict, "is not recorded yet" in judged.notes) == ("block", True)


@pytest.mark.parametrize(("old", "new"), [("history = true", "min_pass_rate = 0.1"), ("suites.main", "suites.other")])
def test_a_change_cannot_step_out_of_its_history(team, old, new):
    team.start(records=2)
    edit("evalgate.toml", old, new)
    assert team.gate().verdict == "warn"
    judged = team.gate(failing=range(20))
    assert (judged.verdict, "passes-by-change" in judged.codes) == ("block", True)


def test_after_an_accepted_drop_the_next_change_is_not_blamed(team):
    team.start(records=8)
    team.accept()
    assert team.merge(failing=range(3)).code == 0
    assert team.gate(failing=range(3)).verdict == "pass"
    team.merge(failing=range(3))
    assert team.gate(failing=range(6)).verdict == "block"


def test_a_break_that_got_through_is_not_blamed_on_the_next_change(team):
    team.start(records=10)
    team.merge(failing=[1])
    assert team.gate(failing=[1]).verdict == "pass"


def test_slow_decay_fails_the_recording_job_and_names_the_commits(team):
    team.start(records=5)
    commits, codes = [], []
    for broken in range(1, 7):
        result = team.merge(failing=range(broken))
        commits.append(team.commit)
        codes.append(result.code)
    [reason] = result.json["reasons"]
    assert (codes[0], codes[-1], reason["code"]) == (0, 20, "decay")
    assert set(commits[:4]) <= set(result.json["suites"][0]["decay"]["commits"]) <= set(commits)
    assert team.record().code == 20

    judged = team.gate(failing=range(6))
    assert (judged.verdict, "Not this change's doing" in judged.notes) == ("pass", True)
    team.accept()
    assert [team.merge(failing=range(6)).code for _ in range(2)] == [0, 0]


def test_decay_never_becomes_normal():
    project = Project([1.0] * 50, np.random.default_rng(0))
    quiet = [project.record(check=True) for _ in range(3)]
    project.chances[:6] = 0
    assert (quiet, [project.record(check=True) for _ in range(80)][1:]) == ([False] * 3, [True] * 79)
    project.chances[:] = 1
    assert [project.record(check=True) for _ in range(12)][-1] is False


def test_an_acceptance_covers_no_more_than_its_limit(team):
    team.start(records=4)
    team.accept("--max-drop", "0.25")
    assert team.merge(failing=range(10)).code == 0
    team.accept("--max-drop", "0.01")
    assert team.merge(failing=range(30)).code == 20


def test_a_drop_with_no_new_commit_is_the_providers(team):
    team.start(records=4)
    team.run(failing=range(10))
    [reason] = team.record().json["reasons"]
    assert (reason["code"], f"with no new commit after `{team.commit[:7]}`" in reason["message"]) == (
        "provider-drift",
        True,
    )
    assert team.gate(failing=range(10, 20)).verdict != "block"


def test_a_criterion_can_decay_by_itself(team):
    team.start(records=3, criteria={"toxicity": 0.1})
    [reason] = team.merge(criteria={"toxicity": 0.3}).json["reasons"]
    assert "the criterion `toxicity` went from 0.1 to 0.3" in reason["message"]
    assert team.gate(criteria={"toxicity": 0.3}).verdict == "pass"
    assert team.gate(criteria={"toxicity": 0.5}).verdict == "block"


def test_only_the_affected_cases_lose_their_trials():
    cases = ["F" * 10 + "PP"] * 8 + ["P" * 12, "PF" * 6]
    assert trials(pooled(*by_record(*cases))) == ["PP"] * 8 + ["P" * 12, "P" * 6 + "F" * 6]
    cases = ["P" * 10 + "FF"] * 8 + ["P" * 12]
    assert trials(pooled(*by_record(*cases))) == ["FF"] * 8 + ["P" * 12]


def test_a_loss_that_moves_from_case_to_case_affects_all():
    cases = ["P" * 10 + "FP"] * 5 + ["P" * 10 + "PF"] * 5 + ["P" * 12] * 20
    assert set(map(len, trials(pooled(*by_record(*cases))))) == {2}


def test_another_model_or_a_deterministic_suite_pools_nothing_earlier(team):
    team.start(records=3, model="large").merge(model="small")
    assert len(team.gate(model="small").history["records"]) == 1
    assert trials(pooled(*by_record("PPF"), deterministic=True)) == ["F"]


def test_a_renamed_case_keeps_its_history_and_an_edited_one_begins_anew():
    def run(*pairs):
        return [{"id": id, "input": asked, "score": 1} for id, asked in pairs]

    runs = run(("1", "a"), ("2", "b"), ("3", "c"), ("4", "d")), run(("1", "z"), ("2", "a"), ("3", "b"), ("4", "d!"))
    assert trials(pooled(runs[0], runs[0], runs[1])) == ["P", "PPP", "PPP", "P"]


def test_subsets_add_up_where_they_are_allowed():
    runs = [{"id": "a", "score": 1}], [{"id": "b", "score": 0}]
    assert list(pooled(*runs).baseline.cases) == ["b"]
    assert sorted(pooled(*runs, allow_missing=True).baseline.cases) == ["a", "b"]


@pytest.mark.parametrize("seed", range(20))
def test_any_history_pools_to_a_sound_baseline_that_has_the_newest_trials(seed):
    pick = random.Random(seed)

    def run():
        rows = []
        for case in pick.sample(range(9), pick.randint(6, 9)):
            for trial in range(pick.randint(1, 3)):
                result = pick.choice([{"score": 1}, {"score": 0}, {"score": 0.4}, {"error": "e"}, {}])
                extras = {"criteria": pick.choice([None, {"k": pick.random()}]), "latency": pick.choice([None, 2.0])}
                rows.append({"id": str(case), "trial": trial, "group": "g" if case < 4 else None, **result, **extras})
        return rows

    history = entries(*(run() for _ in range(pick.randint(1, 12))))
    baseline = pool(history, Suite()).baseline
    assert all(case.is_consistent() for case in baseline.cases.values())
    assert len({len(case.trials) for case in baseline.cases.values() if case.group}) == 1
    for id, letters in zip(history[-1].cases.ids, history[-1].letters, strict=True):
        assert all(baseline.cases[id].trials.count(letter) >= letters.count(letter) for letter in "PFE")


def test_the_exact_test_of_one_case_is_fishers():
    [contrast] = contrasts(Timeline(entries(*by_record("PPPFPPPPFFPF"))), np.zeros(1, dtype=int))
    found = contrast.p_value(range(8), range(8, 12), FALL, np.ones(1, dtype=bool))
    assert found == pytest.approx(stats.fisher_exact([[7, 1], [1, 3]], alternative="greater").pvalue)


def test_on_a_noisy_branch_noise_passes_and_undoing_a_gain_does_not():
    random = np.random.default_rng(1)
    harmless, undoing = [], []
    for _ in range(15):
        chances = np.array([0.01] * 15 + [0.6] * 15 + [0.995] * 70)
        project = Project(chances, random)
        for record in range(15):
            project.chances = changed(chances, range(8), 0.995) if record == 14 else chances
            project.record()
            harmless.append(project.blocks(project.chances))
        undoing.append(project.blocks(chances))
    assert (np.mean(harmless) <= 0.07, np.mean(undoing) >= 0.85) == (True, True)
