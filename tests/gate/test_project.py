"""`evalgate gate` over a repository: the base commit, limits, waivers and changes to the gate."""

import json
from pathlib import Path

import pytest
from scipy import stats

import evalgate
from tests.repos import change_agent, commit, edit, git, shell

SUITE = '[suites.main]\nrun = "run.jsonl"\nbaseline = "baseline.jsonl"\n'
TERMS = ("--reason", "A trade-off", "--owner", "support", "--until", "2099-01-31")


def run_rows(failing=0, cases=30, **fields):
    return [{"id": f"c{number:02}", "score": int(number >= failing), **fields} for number in range(cases)]


def codes(result):
    return [reason["code"] for reason in result.json["reasons"]]


@pytest.fixture
def gate(cli):
    return lambda *arguments: cli("gate", "--format", "json", *arguments)


@pytest.fixture
def project(cli, write):
    """Commit a suite whose cases pass in four baseline trials."""

    def start(settings="", **fields):
        write("evalgate.toml", f"# Keep this comment.\n{SUITE}{settings}")
        for trial in range(4):
            write("run.jsonl", run_rows(trial=trial, **fields))
            assert cli("baseline", "--append").code == 0
        return commit()

    return start


def test_exit_codes(project, gate, write):
    project()
    seen = []
    for failing in (0, 1, 3):
        write("run.jsonl", run_rows(failing))
        seen.append([gate("--fail-on", level).code for level in ("warn", "block", "never")])
    assert seen == [[0, 0, 0], [10, 0, 0], [20, 20, 0]]


def test_overwriting_the_baseline_in_the_same_commit_still_blocks(project, gate, cli, write):
    base = project()
    write("run.jsonl", run_rows(5))
    cli("baseline")
    commit()
    result = gate("--base", base)
    assert (result.code, codes(result)) == (20, ["baseline-lowered", "baseline-thinned", "beyond-noise"])


def test_moving_the_baseline_does_not_escape_it(project, gate, cli, write):
    project()
    write("run.jsonl", run_rows(5))
    edit("evalgate.toml", "baseline.jsonl", "fresh.jsonl")
    cli("baseline")
    assert gate().code == 20


def test_the_default_base_is_where_the_branch_began(project, cli, write, monkeypatch, gate):
    project()
    git("clone", ".", "clone")
    monkeypatch.chdir("clone")
    write("run.jsonl", run_rows(5))
    cli("baseline")
    commit()
    assert gate().code == 20


def test_the_first_pull_request_has_no_baseline_and_says_so(gate, cli, write):
    commit()
    write("evalgate.toml", SUITE + "min_pass_rate = 0.9\n")
    write("run.jsonl", run_rows(1))
    cli("baseline")
    result = gate()
    assert (result.code, result.json["suites"][0]["p_value"]) == (0, None)
    assert "no baseline at the base commit" in result.json["notes"][0]
    write("run.jsonl", run_rows(9))
    assert codes(gate()) == ["min_pass_rate"]


def test_a_baseline_that_exists_nowhere_warns(gate, write):
    write("evalgate.toml", SUITE)
    write("run.jsonl", run_rows())
    assert codes(gate()) == ["no-baseline"]


def test_a_baseline_that_git_ignores_is_read_from_disk(project, gate, write):
    write(".gitignore", "baseline.jsonl\n")
    project()
    write("run.jsonl", run_rows(5))
    assert codes(gate()) == ["beyond-noise"]


def test_an_absent_run_warns_on_a_laptop_and_is_an_error_in_ci(project, gate, monkeypatch):
    project()
    Path("run.jsonl").unlink()
    assert codes(gate()) == ["not-run"]
    monkeypatch.setenv("CI", "true")
    assert (gate().code, "run.jsonl: is named in evalgate.toml" in gate().err) == (2, True)


def test_an_unknown_base_is_an_error(project, gate):
    project()
    assert (gate("--base", "nope").code, "not in this clone" in gate("--base", "nope").err) == (2, True)


def test_a_file_that_is_broken_at_the_base_does_not_stop_its_repair(project, gate, write):
    project()
    good = Path("baseline.jsonl").read_text()
    write("baseline.jsonl", good + "<<<<<<< HEAD\n")
    commit()
    assert gate().code == 2
    write("baseline.jsonl", good)
    assert codes(gate()) == ["unreadable-base"]


def test_dropping_cases_takes_a_flag_and_is_listed(project, gate, cli, write):
    project()
    write("run.jsonl", run_rows(cases=28))
    assert (codes(gate()), cli("baseline").code) == (["missing"], 2)
    cli("baseline", "--allow-missing")
    assert codes(gate()) == ["cases-removed", "baseline-thinned", "passes-by-change"]


@pytest.mark.parametrize(
    ("before", "after", "needed"),
    [
        ("min_pass_rate = 0.99\n", "min_pass_rate = 0.9\n", True),
        ("min_mean = 0.99\n", "", True),
        ("deterministic = true\n", "", True),
        ("max_mean_drop = 0.01\n", "max_mean_drop = 0.5\n", True),
        ("", "allow_missing = true\n", False),
        ("", "pass_threshold = 0.5\n", False),
        ("", "[gate]\nfalse_block_rate = 0.001\n", False),
        ("", '[lint]\ndisable = ["R002_VAGUE_WORDING"]\n', False),
    ],
)
def test_loosening_comes_first_and_blocks_where_it_was_needed(project, gate, write, before, after, needed):
    project(before)
    write("evalgate.toml", SUITE + after)
    write("run.jsonl", run_rows(1))
    result = gate()
    assert (codes(result)[0], "passes-by-change" in codes(result)) == ("setting-loosened", needed)
    assert result.code == (20 if needed else 10)


def test_tightening_is_not_listed(project, gate, write):
    project("min_pass_rate = 0.5\n")
    write("evalgate.toml", SUITE + "min_pass_rate = 0.9\ndeterministic = true\nmin_mean = 0.5\n")
    assert gate().code == 0


def test_removing_a_failing_suite(project, gate, write):
    other = '[suites.other]\nrun = "other.jsonl"\nmin_mean = 0.5\n'
    write("other.jsonl", run_rows())
    project(other)
    write("run.jsonl", run_rows(9))
    write("evalgate.toml", other)
    assert codes(gate()) == ["suite-removed", "passes-by-change"]


@pytest.mark.parametrize(
    ("setting", "within", "beyond"),
    [
        ("max_latency = 2", {"latency": 2}, {"latency": 2.1}),
        ("max_latency_increase = 0.2", {"latency": 1.2}, {"latency": 1.3}),
        ("max_cost = 0.6", {"cost": 0.02}, {"cost": 0.021}),
        ("max_cost_increase = 0", {"cost": 0.01}, {"cost": 0.011}),
        ("max_cost = 0.6", {"cost": 0.01}, {}),
    ],
)
def test_budgets(project, gate, write, setting, within, beyond):
    project(setting, latency=1, cost=0.01)
    write("run.jsonl", run_rows(**within))
    assert gate().code == 0
    write("run.jsonl", run_rows(**beyond))
    assert (gate().code, codes(gate())) == (20, [setting.split()[0]])


def test_a_waiver_from_writing_to_expiry(project, gate, cli, write):
    project()
    write("run.jsonl", run_rows(3))
    assert cli("waive", "--regressed", *TERMS).code == 0
    assert Path("evalgate.toml").read_text().startswith("# Keep this comment.\n")
    result = gate()
    assert codes(result) == ["waiver-added", "passes-by-change"]
    assert result.json["suites"][0]["regressed"] == result.json["suites"][0]["waived"] == ["c00", "c01", "c02"]
    commit()
    assert gate("--as-of", "2099-01-31").code == 0
    assert codes(gate("--as-of", "2099-02-01")) == ["beyond-noise", "waiver-expired"]
    write("run.jsonl", run_rows())
    assert {use["status"] for use in gate().json["waivers"]} == {"needless"}
    assert "3 waivers can be deleted" in cli("gate").out


def test_waiving_again_renews_in_place_and_a_typo_is_caught(project, cli):
    project()
    cli("waive", "c01", *TERMS)
    cli("waive", "c01", *TERMS[:-1], "2099-06-30")
    text = Path("evalgate.toml").read_text()
    assert (text.count("[[waivers]]"), "until = 2099-06-30" in text) == (1, True)
    assert "Use `c01`" in cli("waive", "c01x", *TERMS).err


def test_waivers_in_pyproject(gate, cli, write):
    write("pyproject.toml", '[tool.evalgate.suites.a]\r\nrun = "run.jsonl"\r\n\r\n[tool.other]\r\nx = 1 # note\r\n')
    write("run.jsonl", run_rows())
    assert cli("waive", "c01", *TERMS).code == 0
    assert b"x = 1 # note\r\n\r\n[[tool.evalgate.waivers]]\r\n" in Path("pyproject.toml").read_bytes()
    assert len(gate().json["waivers"]) == 1


def test_shards_and_trials_by_glob_give_one_fingerprint(project, gate, write):
    project()
    rows = [row | {"trial": trial} for trial in range(2) for row in run_rows(trial)]
    write("run.jsonl", rows)
    write("parts/b.csv", "id,trial,score\n" + "".join(f"{r['id']},{r['trial']},{r['score']}\r\n" for r in rows[::2]))
    write("parts/a.jsonl", rows[::-2])
    assert gate("--run", "parts/*").json["fingerprint"] == gate().json["fingerprint"]


def test_an_override_keeps_the_suites_floors(project, gate, write):
    project("min_pass_rate = 1\n")
    write("other.jsonl", run_rows(1))
    assert (
        codes(gate("--run", "main=other.jsonl"))
        == codes(gate("--run", "other.jsonl"))
        == ["min_pass_rate", "undecided"]
    )


def test_a_run_with_nothing_to_compare_is_no_pass(gate, write):
    assert codes(gate("--run", write("run.jsonl", run_rows(30)))) == ["nothing-to-compare"]
    assert (gate().code, "evalgate init" in gate().err) == (2, True)
    assert "Pass it with `--run`" in gate("run.jsonl").err


def test_the_printed_command_reproduces_the_fingerprint(project, gate, write):
    project()
    write("other run.jsonl", run_rows(2))
    first = gate("--run", "other run.jsonl", "--deterministic", "--block-severities", "low,high").json
    again = shell("sh", "-c", f"{first['command']} --format json", check=False)
    assert json.loads(again.stdout)["fingerprint"] == first["fingerprint"]


def test_a_failing_qa_check_blocks(gate, write):
    write("evalgate.toml", '[qa.reviewers]\ncheck = "agreement"\ninput = "labels.jsonl"\nmin_alpha = 0.8\n')
    for flips, expected in ((0, []), (8, ["qa-agreement"])):
        rated = [(item, who, (item + (who == "b" and item < flips)) % 2) for item in range(30) for who in "ab"]
        write("labels.jsonl", [{"item_id": i, "reviewer_id": w, "criterion_id": "c", "score": s} for i, w, s in rated])
        assert codes(gate()) == expected


def test_two_incidents_break_while_two_are_fixed(gate, cli, write):
    incidents = [{"incident_id": f"I-{n}", "severity": "low", "input": n, "expected": n} for n in range(4)]
    write("incidents.jsonl", incidents)
    write("evalgate.toml", SUITE + 'pack = "pack.json"\nsources = ["incidents.jsonl"]\n')
    cli("compile")
    ids = [case["case_id"] for case in json.loads(Path("pack.json").read_text())["cases"]]
    write("run.jsonl", [{"id": case, "score": n % 2} for n, case in enumerate(ids)])
    cli("baseline")
    commit()
    assert (gate().code, codes(gate())) == (10, ["pack-failing"])
    write("run.jsonl", [{"id": case, "score": 1 - n % 2} for n, case in enumerate(ids)])
    assert (gate().code, codes(gate())) == (20, ["pack-regressed"])


@pytest.mark.parametrize(
    ("severities", "code", "risk"),
    [
        (["critical"] + ["info"] * 19, 20, 0.0975),
        (["high"] + ["info"] * 9, 10, 0.115),
        (["medium"], 10, 0.4),
        (["low"], 0, 0.2),
    ],
)
def test_with_no_run_every_pack_case_is_open(gate, write, severities, code, risk):
    write("i.jsonl", [{"incident_id": n, "severity": s, "input": n, "expected": n} for n, s in enumerate(severities)])
    assert (gate("i.jsonl").code, gate("i.jsonl").json["risk_score"]) == (code, risk)


def test_the_example_passes_and_a_harmful_change_blocks(example, gate):
    assert gate().json["reasons"] == []
    change_agent("REFUND_LIMIT = 200", "REFUND_LIMIT = 2000")
    result = gate()
    assert (result.code, codes(result)[0]) == (20, "pack-regressed")
    [case, *_] = result.json["suites"][1]["highlights"][0]["worst"]
    assert "supervisor" in case["text"]["base_output"]
    assert "refunded" in case["text"]["output"]


def test_lowering_an_incidents_severity_is_a_change_to_the_gate(example, gate, cli):
    edit("evals/incidents.json", '"critical"', '"low"')
    assert codes(gate()) == ["pack-drift"]
    cli("compile")
    assert codes(gate()) == ["severity-lowered"]


def test_new_weights_are_not_taken_for_a_new_model(example, gate):
    edit("evals/rubric.jsonl", '"weight": 0.5', '"weight": 0.7')
    edit("evals/rubric.jsonl", '"weight": 0.3', '"weight": 0.1')
    result = gate()
    assert codes(result) == ["rubric-changed"]
    assert result.json["suites"][1]["regressed"] == []


def test_a_new_rubric_that_hides_harm_is_named_as_the_cause(gate, cli, write):
    def rubric(fact):
        write("rubric.csv", f"id,text,weight\nfact,States the fact.,{fact}\ntone,Says thanks.,{1 - fact}\n")

    def labels(wrong):
        marks = [(n, name, name == "tone" or n >= wrong) for n in range(20) for name in ("fact", "tone")]
        write("labels.jsonl", [{"output_id": n, "criterion_id": name, "score": int(met)} for n, name, met in marks])

    write("evalgate.toml", '[suites.a]\nrubric = "rubric.csv"\nlabels = "labels.jsonl"\nbaseline = "b.jsonl"\n')
    rubric(0.5)
    labels(0)
    cli("baseline")
    commit()
    labels(8)
    rubric(0)
    result = gate()
    assert (result.code, codes(result)[:2]) == (20, ["rubric-changed", "passes-by-change"])


def test_a_broken_rubric_blocks_with_its_lines(example, gate):
    edit("evals/rubric.jsonl", "support.thanks", "support.length")
    result = gate()
    assert (result.code, codes(result), result.json["lint"][0]["line"]) == (20, ["not-scored", "lint"], 4)


def test_a_case_that_left_the_pack_is_not_missing_but_an_ordinary_one_is(example, gate, cli, write):
    write("extra.jsonl", [{"id": "ordinary", "score": 1}])
    options = ("evals/pack.json", "--run", "evals/runs/replay.jsonl", "--baseline", "evals/baselines/incidents.jsonl")
    assert codes(gate(*options, "--baseline", "extra.jsonl")) == ["missing"]
    write("evals/traces.jsonl", "".join(Path("evals/traces.jsonl").read_text().splitlines(keepends=True)[:3]))
    cli("compile")
    cli("replay", "evals/pack.json", "--call", "agent:replay", "-o", "evals/runs/replay.jsonl")
    assert codes(gate()) == ["cases-removed", "passes-by-change"]


def test_moving_the_whole_project_escapes_nothing(project, gate, cli, write, monkeypatch):
    project("min_pass_rate = 0.9\n")
    Path("evals").mkdir()
    git("mv", "evalgate.toml", "run.jsonl", "baseline.jsonl", "evals")
    monkeypatch.chdir("evals")
    write("evalgate.toml", SUITE)
    write("run.jsonl", run_rows(9))
    cli("baseline")
    assert {"setting-loosened", "beyond-noise"} <= set(codes(gate()))


def test_deleting_the_config_is_listed(project, gate):
    base = project()
    Path("evalgate.toml").unlink()
    assert codes(gate("--run", "run.jsonl", "--baseline", "baseline.jsonl", "--base", base)) == ["suite-removed"]


def test_a_baseline_glob_is_matched_at_the_base_commit(gate, write):
    write("b/v1.jsonl", run_rows())
    base = commit()
    Path("b/v1.jsonl").unlink()
    for name in ("b/v2.jsonl", "run.jsonl"):
        write(name, run_rows(30))
    commit()
    assert gate("--run", "run.jsonl", "--baseline", "b/*.jsonl", "--base", base).code == 20


def test_in_ci_a_change_is_never_its_own_base(project, gate, cli, write, monkeypatch):
    base = project()
    write("run.jsonl", run_rows(9))
    cli("baseline")
    commit()
    git("remote", "add", "origin", "../elsewhere")
    monkeypatch.setenv("CI", "true")
    assert (gate().code, gate("--base", "").code) == (2, 2)
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(write("event.json", {"before": base})))
    assert (gate().code, gate("--run", "run.jsonl", "--baseline", "baseline.jsonl").code) == (20, 20)


def test_in_ci_a_baseline_that_was_never_downloaded_is_an_error(project, gate, write, monkeypatch):
    write(".gitignore", "baseline.jsonl\n")
    project()
    Path("baseline.jsonl").unlink()
    monkeypatch.setenv("CI", "true")
    assert gate().code == 2


def test_a_slower_or_regrouped_baseline_is_listed(project, gate, write):
    project("max_latency_increase = 0.2", latency=1)
    edit("baseline.jsonl", '"latency":[1,1,1,1]', '"group":"all","latency":[9,9,9,9]')
    assert codes(gate()) == ["baseline-regrouped", "baseline-lowered"]


def test_an_output_never_replaces_an_input(project, cli):
    project()
    attempts = [
        ("gate", "-o", "run.jsonl"),
        ("gate", "--evidence", "baseline.jsonl"),
        ("report", "run.jsonl", "-o", "./run.jsonl"),
    ]
    assert ([cli(*words).code for words in attempts], git("status", "--short")) == ([2, 2, 2], "")


def test_the_projects_patterns_redact_errors_and_leave_waivers_working(project, gate, cli, write):
    project("[redact]\npatterns = ['ACME-\\d+', '\\d{4}-\\d\\d-\\d\\d']\n")
    cli("waive", "c01", *TERMS)
    assert codes(gate()) == ["waiver-added"]
    write("run.jsonl", [{"id": "a", "score": "for ACME-123"}])
    assert ("[redacted-" in gate().err, "ACME-123" in gate().err) == (True, False)


def test_waiving_what_regressed_leaves_no_block(gate, cli, write):
    write("evalgate.toml", SUITE)
    write("baseline.jsonl", [row | {"trial": t} for t in range(4) for row in run_rows(20 * (t == 0))])
    commit()
    write("run.jsonl", run_rows(22))
    cli("waive", "--regressed", *TERMS)
    assert codes(gate()) == ["waiver-added", "passes-by-change"]


@pytest.mark.parametrize("run", ["main=other.jsonl", "oth*.jsonl"])
def test_an_output_never_replaces_an_input_that_a_pattern_names(project, cli, write, run):
    project()
    before = write("other.jsonl", run_rows()).read_bytes()
    assert (cli("gate", "--run", run, "-o", "other.jsonl").code, Path("other.jsonl").read_bytes()) == (2, before)


def test_a_budget_on_a_figure_that_the_baseline_lacks_warns(project, gate, write):
    project("max_cost_increase = 0.2\n")
    write("run.jsonl", run_rows(cost=5))
    result = gate()
    assert (result.json["verdict"], codes(result)) == ("warn", ["max_cost_increase"])


def test_a_qa_check_whose_file_is_absent_warns_here_and_is_an_error_in_ci(gate, write, monkeypatch):
    write("evalgate.toml", '[qa.reviewers]\ncheck = "agreement"\ninput = "labels.jsonl"\nmin_alpha = 0.8\n')
    assert codes(gate()) == ["not-run"]
    monkeypatch.setenv("CI", "true")
    assert gate().code == 2


def test_a_baseline_with_lower_scores_and_the_same_passes_is_lowered(project, gate, cli, write):
    project()
    write("run.jsonl", [row | {"trial": trial, "score": 0.8} for row in run_rows() for trial in range(4)])
    cli("baseline")
    write("run.jsonl", run_rows())
    assert codes(gate()) == ["baseline-lowered"]


def test_mending_a_broken_config_is_listed_and_still_judged(project, gate, write):
    project()
    write("evalgate.toml", SUITE + "unknown = 1\n")
    commit()
    write("evalgate.toml", SUITE)
    write("run.jsonl", run_rows(5))
    assert codes(gate()) == ["unreadable-base", "beyond-noise"]


def test_a_lighter_weight_in_a_pack_is_a_change_to_the_gate(example, gate):
    pack = json.loads(Path("evals/pack.json").read_text())
    pack["policy"]["weights"]["high"] /= 2
    Path("evals/pack.json").write_text(json.dumps(pack))
    assert "Lowers the pack's risk weight for `high`." in [reason["message"] for reason in gate().json["reasons"]]


@pytest.mark.parametrize(("failures", "verdict"), [(12, "pass"), (30, "block")])
def test_with_very_many_trials_failures_are_counted_plainly(failures, verdict):
    def trials(failing):
        return [{"id": "a", "trial": trial, "passed": trial >= failing} for trial in range(120)]

    result = evalgate.compare(trials(10), trials(failures))
    fisher = stats.fisher_exact([[failures, 120 - failures], [10, 110]], alternative="greater").pvalue
    assert (result.verdict, result.suites[0].p_value) == (verdict, pytest.approx(fisher / 0.9, rel=1e-3))
