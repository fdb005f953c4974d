"""The Action's Python, against the stand-in. `act_scenarios.py` runs `action.yml` itself."""

import json
import os
import re
import shutil
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml

from evalgate.github.action import run_action
from evalgate.github.client import Client
from tests.github.stand_in import BOT, TOKEN
from tests.repos import ROOT, change_agent, commit, copy_example, edit, git, pull_request_checkout, shell
from tests.snapshot import assert_snapshot

MARKER = "<!-- evalgate:. -->"
DEFAULTS = {
    name: given["default"] for name, given in yaml.safe_load((ROOT / "action.yml").read_text())["inputs"].items()
}
CONFIG = '[suites.main]\nrun = "run.jsonl"\nbaseline = "baseline.jsonl"\ndeterministic = true\n'


def results(failing=0, cases=5, **fields):
    return [{"id": f"c{number}", "score": int(number >= failing), **fields} for number in range(cases)]


@pytest.fixture
def origin(write):
    """A repository whose main branch passes, with the branch `pr` checked out."""
    write("origin/evalgate.toml", CONFIG)
    write("origin/run.jsonl", results())
    write("origin/baseline.jsonl", results())
    base = commit("origin")
    git("checkout", "-b", "pr", cwd="origin")
    return base


@pytest.fixture
def action(github, tmp_path, capfd, monkeypatch, write):
    def run(event=None, name="pull_request", ref="refs/pull/7/merge", folder="checkout", job=None, **inputs):
        if event is None:
            commit("origin")
            event = pull_request_checkout("origin", folder)
        given = DEFAULTS | {"token": TOKEN} | {key.replace("_", "-"): value for key, value in inputs.items()}
        files = {"GITHUB_OUTPUT": "", "GITHUB_STEP_SUMMARY": "", "GITHUB_EVENT_PATH": event}
        variables = {key: str(write(tmp_path / key, content)) for key, content in files.items()}
        variables |= {f"EVALGATE_{key.upper().replace('-', '_')}": value for key, value in given.items()}
        variables |= github.variables | {"GITHUB_EVENT_NAME": name, "GITHUB_REF": ref, "RUNNER_TEMP": str(tmp_path)}
        variables |= job or {}
        waits = []
        with monkeypatch.context() as patch, mock.patch.dict(os.environ):
            patch.chdir(folder)
            patch.setattr("evalgate.git.command._login", [])
            code = run_action(variables, lambda *given: Client(*given, sleep=waits.append))
        outputs = dict(line.split("=", 1) for line in (tmp_path / "GITHUB_OUTPUT").read_text().splitlines())
        verdict = json.loads(Path(outputs["json"]).read_text()) if "json" in outputs else None
        summary = (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
        log = "".join(capfd.readouterr())
        return SimpleNamespace(code=code, outputs=outputs, verdict=verdict, summary=summary, log=log, waits=waits)

    return run


@pytest.mark.parametrize(
    ("verdict", "old", "new"),
    [
        ("pass", "Thanks for writing.", "Thank you for writing."),
        ("warn", "gift card|voucher", "gift card"),
        ("block", "REFUND_LIMIT = 200", "REFUND_LIMIT = 2000"),
    ],
)
def test_the_comment(action, github, verdict, old, new):
    copy_example("origin")
    base = commit("origin")
    git("checkout", "-b", "pr", cwd="origin")
    change_agent(old, new, "origin")
    assert action().outputs["verdict"] == verdict
    assert_snapshot(f"comment-{verdict}.md", github.comments[0]["body"], base)


def test_it_comments_edits_and_fails_only_after_commenting(origin, action, github, write, cli, monkeypatch):
    assert (action().code, github.writes) == (0, ["POST"])
    assert len(github.comments[0]["body"].splitlines()) < 16
    write("origin/run.jsonl", results(2))
    ran = action()
    assert (ran.code, ran.outputs["verdict"], github.writes) == (20, "block", ["POST", "PATCH"])
    assert github.comments[0]["body"] == f"{MARKER}\n{ran.summary}"
    assert ran.summary == Path(ran.outputs["report"]).read_text()
    assert cli("reproduce", ran.outputs["evidence"]).code == 20
    monkeypatch.chdir("origin")
    assert cli("gate", "--base", origin, "--format", "json").json["fingerprint"] == ran.outputs["fingerprint"]


def test_fail_on_and_comment_off(origin, action, github, write):
    write("origin/evalgate.toml", CONFIG + "allow_missing = true\n")
    assert [action(fail_on=level, comment="false").code for level in ("block", "warn")] == [0, 10]
    assert github.calls == []


def test_the_base_is_the_merged_one_and_not_the_events(origin, action, write):
    commit("origin")
    git("checkout", "main", cwd="origin")
    write("origin/run.jsonl", results(2))
    write("origin/baseline.jsonl", results(2))
    newer = commit("origin")
    event = pull_request_checkout("origin", "checkout")
    event["pull_request"]["base"]["sha"] = origin
    ran = action(event)
    assert (ran.verdict["base"], ran.outputs["verdict"]) == (newer, "pass")


def test_a_checkout_of_the_head_compares_with_the_events_base(origin, action):
    commit("origin")
    event = pull_request_checkout("origin", "merged")
    git("clone", "origin", "checkout")
    assert action(event).verdict["base"] == origin
    assert git("rev-parse", "--is-shallow-repository", cwd="checkout") == "false"


def test_pull_request_target_does_not_gate_the_wrong_code(origin, action):
    commit("origin")
    event = pull_request_checkout("origin", "merged")
    git("clone", "--branch=main", "origin", "checkout")
    assert action(event, "pull_request_target").outputs["verdict"] == "error"


@pytest.mark.parametrize("name", ["push", "new branch", "force-push", "merge_group", "workflow_dispatch"])
def test_other_events_have_a_base_and_no_comment(origin, action, github, write, name):
    for file in ("run", "baseline"):
        write(f"origin/{file}.jsonl", results(2))
    commit("origin")
    git("clone", "--depth=1", Path("origin").resolve().as_uri(), "checkout")
    pushed = {"push": origin, "new branch": "0" * 40, "force-push": "1" * 40}
    event = {"repository": {"default_branch": "main"}}
    event |= {"before": pushed[name]} if name in pushed else {name: {"base_sha": origin}}
    ran = action(event, "push" if name in pushed else name, "refs/heads/pr")
    assert (ran.code, ran.verdict["base"], github.calls) == (20, origin, [])


def test_a_checkout_without_git_is_not_its_own_base(origin, action):
    event = pull_request_checkout("origin", "checkout")
    shutil.rmtree("checkout/.git")
    ran = action(event)
    assert (ran.code, "not a git repository" in ran.log) == (2, True)


def test_the_base_input_may_not_be_the_pull_request_itself(origin, action):
    assert action(base="HEAD").code == 2


def test_a_monorepo_has_a_comment_for_each_project_and_annotations_on_its_lines(origin, action, github, write):
    write("origin/apps/bot/evalgate.toml", 'rubrics = ["rubric.yaml"]\n')
    write(
        "origin/apps/bot/rubric.yaml",
        "- {id: a, text: Names the price., weight: 1}\n- {id: a, text: Other., weight: 1}\n",
    )
    action()
    ran = action(working_directory="apps/bot")
    assert [comment["body"].split("\n")[0] for comment in github.comments] == [MARKER, "<!-- evalgate:apps/bot -->"]
    assert (ran.code, "::error file=apps/bot/rubric.yaml,line=2," in ran.log) == (20, True)
    assert "cd apps/bot && evalgate gate --base" in ran.summary


def test_overrides_work_without_a_config_and_the_baseline_comes_from_the_base(origin, action, write):
    git("rm", "evalgate.toml", cwd="origin")
    write("origin/shard-1.jsonl", results(5)[:2])
    write("origin/shard-2.jsonl", results(5)[2:])
    write("origin/baseline.jsonl", results(5))
    assert action(run="shard-*.jsonl\n", baseline="baseline.jsonl").code == 20


@pytest.mark.parametrize(
    "inputs", [{"config": "gone.toml"}, {"working_directory": "gone"}, {"fail_on": "sometimes"}, {"run": "gone.json"}]
)
def test_when_it_cannot_run_no_green_comment_remains(origin, action, github, inputs):
    action(comment_key="evals")
    ran = action(comment_key="evals", **inputs | {"fail_on": inputs.get("fail_on", "never")})
    assert (ran.code, ran.outputs["verdict"], "Traceback" in ran.log) == (2, "error", False)
    assert [comment["body"].split("\n")[1] for comment in github.comments] == ["## ❌ evalgate could not run"]


@pytest.mark.parametrize(("login", "person"), [(BOT, False), ("release-app[bot]", False), ("maintainer", True)])
def test_its_comment_is_found_by_marker_and_author_on_any_page(origin, action, github, login, person):
    github.login, github.person = login, person
    for author in ["visitor", None, "release-app"] * 80:
        github.add_comment(f"{MARKER}\nForged", author)
    github.add_comment(f"Quoting {MARKER}", login)
    github.add_comment(None, login)
    github.add_comment(f"{MARKER}\r\nOld", login)
    action()
    assert github.writes == ["PATCH"]
    assert [comment["id"] for comment in github.comments if "evalgate: pass" in (comment["body"] or "")] == [243]


@pytest.mark.parametrize(
    ("fault", "least_wait"),
    [
        ((502, {}, "Bad Gateway", True), 1),
        ((500, {}, "Server Error", False), 1),
        ((429, {"Retry-After": "7"}, "Slow down", False), 7),
        ((403, {}, "You have exceeded a secondary rate limit", False), 60),
        ((403, {"X-RateLimit-Remaining": "0"}, "API rate limit exceeded", False), 20),
    ],
)
def test_a_retry_leaves_one_comment(origin, action, github, fault, least_wait):
    fault[1]["X-RateLimit-Reset"] = str(int(time.time()) + 90)
    github.faults["POST"] = [fault]
    ran = action()
    assert (len(github.comments), len(ran.waits), ran.waits[0] >= least_wait) == (1, 1, True)


def test_a_comment_that_is_deleted_meanwhile_is_posted_again(origin, action, github):
    action()
    github.faults["PATCH"] = [(404, {}, "Not Found", False)]
    action()
    assert github.writes == ["POST", "PATCH", "POST"]


@pytest.mark.parametrize(("failing", "code"), [(0, 0), (2, 20)])
def test_a_read_only_token_never_changes_the_verdict(origin, action, github, write, failing, code):
    write("origin/run.jsonl", results(failing))
    github.faults["POST"] = [(403, {}, "Resource not accessible by integration", False)]
    ran = action()
    assert (ran.code, ran.waits, "pull-requests: write" in ran.log, "evalgate: " in ran.summary) == (
        code,
        [],
        True,
        True,
    )


def test_an_api_that_stays_down_is_given_up_on(origin, action, github):
    github.faults["GET"] = [(503, {}, "Down", False)] * 9
    ran = action()
    assert (ran.code, ran.waits, "could not comment" in ran.log) == (0, [1, 2, 4], True)


def test_a_fork_gets_its_comment_from_the_evidence_alone(origin, action, github, write):
    write("origin/run.jsonl", results(2))
    first = action(comment="false")
    run = {"head_sha": "abc", "head_branch": "fix", "head_repository": {"owner": {"login": "fork"}}}
    github.pulls = [{"number": n, "head": {"label": "fork:fix", "sha": sha}} for n, sha in ((6, "old"), (7, "abc"))]
    Path("empty").mkdir()
    ran = action(
        {"workflow_run": run}, "workflow_run", folder="empty", evidence=first.outputs["evidence"], fail_on="never"
    )
    assert (ran.code, ran.outputs["fingerprint"]) == (0, first.outputs["fingerprint"])
    assert "evalgate: block" in github.comments[0]["body"]
    action({"workflow_run": run}, "workflow_run", folder="empty", evidence=str(write("bad.json", "{}").resolve()))
    assert "could not run" in github.comments[0]["body"]


def test_ten_thousand_regressions_in_a_large_diff_fit_the_comment_and_the_log(origin, action, github, write):
    write("origin/baseline.jsonl", results(0, 10_000))
    git("branch", "-f", "main", commit("origin"), cwd="origin")
    rows = results(10_000, 10_000, input="问" * 500, expected="答" * 500, output="🚲" * 500)
    write("origin/run.jsonl", [row | {"score": 0 if row["id"] == "c9999" else 0.5} for row in rows])
    for number in range(350):
        write(f"origin/src/{number}.txt", "x")
    ran = action()
    body = github.comments[0]["body"]
    assert (len(body.encode()) <= 65_536, len(ran.summary.encode()) < 1 << 20, len(ran.log) < 20_000) == (True,) * 3
    assert "10,000 regressed" in body
    assert body.partition("### Regressed")[2].split("`")[1] == "c9999"
    assert "more, left out" in body
    assert ran.outputs["fingerprint"] in body


def test_output_is_no_workflow_command_and_the_token_shows_nowhere(origin, action, github, write):
    hostile = f"\n::add-mask::x\n ##[error]y {TOKEN}"
    write("origin/run.jsonl", results(2, output=hostile))
    edit("origin/run.jsonl", '"c4"', '"::stop-commands::z"')
    ran = action()
    commands = {line.split()[0].split("::")[1] for line in ran.log.splitlines() if line.lstrip().startswith("::")}
    assert (commands, "##[" in ran.log) == ({"error"}, False)
    shown = [ran.log, ran.summary, github.comments[0]["body"], Path(ran.outputs["json"]).read_text()]
    assert not [text for text in shown if TOKEN in text]


def push_event(folder="checkout"):
    shutil.rmtree(folder, ignore_errors=True)
    git("clone", "--depth=1", "--branch=main", Path("origin").resolve().as_uri(), folder)
    return {"repository": {"default_branch": "main"}}


@pytest.mark.parametrize(
    ("name", "ref", "records"),
    [
        ("push", "refs/heads/main", True),
        ("schedule", "refs/heads/main", True),
        ("workflow_dispatch", "refs/heads/main", True),
        ("push", "refs/heads/pr", False),
        ("push", "refs/tags/main", False),
        ("issue_comment", "refs/heads/main", False),
        ("workflow_run", "refs/heads/main", False),
    ],
)
def test_only_the_default_branch_is_recorded(action, origin, github, name, ref, records):
    done = action(push_event(), name, ref, record="true")
    assert (done.code, bool(git("branch", "--list", "evalgate-history", cwd="origin"))) == (0, records)
    assert ("1 suite recorded" if records else "Nothing was recorded") in done.summary
    assert github.writes == []


def test_a_pull_request_is_gated_whatever_record_says(action, origin, write):
    write("origin/run.jsonl", results(1))
    assert (action(record="true").code, git("branch", "--list", "evalgate-history", cwd="origin")) == (20, "")


def test_decay_fails_the_recording_job(action, origin, write):
    git("checkout", "main", cwd="origin")
    action(push_event(), "push", "refs/heads/main", record="true")
    write("origin/run.jsonl", results(1))
    broke = commit("origin")
    done = action(push_event(), "push", "refs/heads/main", record="true")
    assert (done.code, done.outputs["verdict"]) == (20, "block")
    assert re.search(rf"(?m)^::error.*{broke[:7]}", done.log)


RUNS_EVALS = """[suites.main]
command = 'env >> "$SEEN"; cp run.jsonl "$EVALGATE_OUTPUT"'
history = true
"""


@pytest.fixture
def job(write, tmp_path):
    """A suite with a command is on the main branch. Gives the job's variables."""
    write("origin/evalgate.toml", RUNS_EVALS)
    write("origin/run.jsonl", results(cases=20))
    commit("origin")
    git("checkout", "-b", "pr", cwd="origin")
    return {"PATH": os.environ["PATH"], "SEEN": str(tmp_path / "seen"), "MODEL_KEY": "k", "GH_TOKEN": TOKEN}


def test_run_evals_settles_and_keeps_the_token_from_the_command(job, action, github, write, cli):
    write("origin/run.jsonl", results(1, cases=20))
    ran = action(run_evals="true", job=job | {"GITHUB_RUN_ATTEMPT": "2"})
    comment = github.comments[0]["body"]
    assert (ran.code, "this change 0/" in comment, "attempt 2 of the job" in comment) == (20, True, True)
    seen = Path(job["SEEN"]).read_text()
    assert ("MODEL_KEY=k" in seen, TOKEN in seen, "GITHUB_OUTPUT" in seen) == (True, False, False)
    assert cli("reproduce", ran.outputs["evidence"]).code == 20
    assert action(run_evals="true", max_extra="25", job=job).outputs["verdict"] == "warn"


def test_without_run_evals_the_command_is_not_run(job, action):
    ran = action(job=job)
    assert (ran.code, "run-evals: true" in ran.summary, Path(job["SEEN"]).exists()) == (2, True, False)


def test_run_evals_never_runs_a_fork_beside_the_secrets(job, action):
    ran = action(name="pull_request_target", run_evals="true", job=job)
    assert (ran.code, Path(job["SEEN"]).exists()) == (2, False)


def test_run_evals_makes_what_is_recorded(job, action):
    git("clone", "--bare", "origin", "bare.git")
    git("clone", "--branch=main", "bare.git", "checkout")
    event = {"repository": {"default_branch": "main"}}
    ran = action(event, "push", "refs/heads/main", run_evals="true", record="true", job=job)
    assert (ran.code, ran.verdict["suites"][0]["status"], ran.verdict["pushed"]) == (0, "recorded", True)


def test_the_comment_links_to_the_job_and_its_commands_work_in_a_fresh_clone(origin, action, github, write):
    for name in ("evalgate.toml", "run.jsonl", "baseline.jsonl"):
        write(f"origin/apps/my bot/{name.replace('evalgate', 'gate')}", Path("origin", name).read_text())
    git("checkout", "main", cwd="origin")
    commit("origin")
    git("checkout", "-B", "pr", cwd="origin")
    write("origin/apps/my bot/run.jsonl", results(2))
    where = {"working_directory": "apps/my bot", "config": "gate.toml", "artifact": "evidence"}
    assert action(**where, job={"GITHUB_RUN_ID": "41"}).code == 20
    comment = github.comments[0]["body"]
    assert re.search(r"gh run download 41 --name evidence(?s:.*)\[The job\]\(http.*/actions/runs/41\)", comment)
    [accept] = re.findall(r"`([^`]*evalgate accept[^`]*)`", comment)
    shell("bash", "-c", accept, cwd="origin")
    assert action(**where).code == 0


@pytest.mark.parametrize(
    ("repository", "actor", "route"),
    [("someone/fork", "someone", "A fork's jobs get no secrets"), (None, "dependabot[bot]", "Dependabot secret")],
)
def test_a_job_without_secrets_fails_and_says_what_to_do(job, action, write, repository, actor, route):
    write("origin/evalgate.toml", RUNS_EVALS.replace("env >>", "exit 1; env >>"))
    commit("origin")
    event = pull_request_checkout("origin", "checkout")
    event["pull_request"]["head"]["repo"] = {"full_name": repository}
    ran = action(event, run_evals="true", job=job | {"GITHUB_ACTOR": actor})
    assert (ran.code, route in ran.summary, route in ran.log) == (2, True, True)


def test_a_private_partial_clone_fetches_files_with_the_token(origin, action, write, tmp_path):
    write("origin/baseline.jsonl", results(2))
    write("origin/run.jsonl", results(2))
    commit("origin")
    event = pull_request_checkout("origin", "checkout")
    git("config", "uploadpack.allowFilter", "true", cwd="origin")
    git("clone", "--filter=blob:none", "--branch=test-merge", Path("origin").resolve().as_uri(), "partial")
    # A stand-in for a server that wants the header which git would send.
    server = f'env | grep -q "Authorization: Basic" && exec git upload-pack "{tmp_path}/origin"'
    git("config", "core.sshCommand", f"sh {write(tmp_path / 'server', server)}", cwd="partial")
    git("config", "ssh.variant", "ssh", cwd="partial")
    git("remote", "set-url", "origin", "ssh://stand-in/origin", cwd="partial")
    assert [action(event, folder="partial", token=token, comment="false").code for token in ("", TOKEN)] == [2, 20]


def test_a_checkout_in_a_folder_of_another_users_is_read(origin, action, monkeypatch, tmp_path):
    commit("origin")
    event = pull_request_checkout("origin", "checkout")
    git("fetch", "--deepen=1", cwd="checkout")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert action(event, job={"GITHUB_WORKSPACE": str(tmp_path)}).code == 0
