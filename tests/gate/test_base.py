"""A change is never compared with itself. Here it brings both the harm and a baseline to match."""

import shutil

import pytest

from tests.gate.designs import rows
from tests.repos import commit, git


@pytest.fixture
def harmful_branch(cli, write):
    """Returns the commit that the branch `pr` began at."""
    write("evalgate.toml", '[suites.main]\nrun = "run.jsonl"\nbaseline = "baseline.jsonl"\n')
    commits = []
    for letter in "PF":
        write("run.jsonl", rows(*letter * 20))
        cli("baseline")
        commits.append(commit())
        git("checkout", "-B", "pr")
    # One more, so that the last commit's parent is no better a base than the commit itself.
    commit()
    return commits[0]


@pytest.mark.parametrize(("default", "code"), [("main", 20), ("master", 20), ("develop", 20), ("production", 2)])
def test_with_no_remote(harmful_branch, cli, default, code):
    git("branch", "-m", "main", default)
    assert cli("gate").code == code


def test_git_may_know_the_default_branch(harmful_branch, cli):
    git("branch", "-m", "main", "production")
    git("config", "init.defaultBranch", "production")
    assert cli("gate").code == 20


def test_a_remote_of_another_name(harmful_branch, cli, monkeypatch):
    git("checkout", "main")
    git("clone", "--origin", "upstream", "--branch", "pr", ".", "clone")
    monkeypatch.chdir("clone")
    assert cli("gate").code == 20


def test_in_ci_with_no_git(harmful_branch, cli, monkeypatch):
    shutil.rmtree(".git")
    monkeypatch.setenv("CI", "true")
    result = cli("gate")
    assert (result.code, "not in a git repository" in result.err) == (2, True)


@pytest.mark.parametrize(
    "variables",
    [
        {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "{base}"},
        {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "{base}", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "{head}"},
        {"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BRANCH": "pr", "CI_COMMIT_SHA": "{head}"},
        {
            "CI_DEFAULT_BRANCH": "pr",
            "CI_COMMIT_BRANCH": "pr",
            "CI_COMMIT_SHA": "{head}",
            "CI_COMMIT_BEFORE_SHA": "{base}",
        },
    ],
)
def test_gitlab_in_a_shallow_clone(harmful_branch, cli, monkeypatch, tmp_path, variables):
    git("clone", "--depth=1", "--branch=pr", tmp_path.as_uri(), "clone")
    monkeypatch.chdir("clone")
    for name, value in (variables | {"CI": "true", "GITLAB_CI": "true"}).items():
        monkeypatch.setenv(name, value.format(base=harmful_branch, head=git("rev-parse", "HEAD")))
    verdict = cli("gate", "--format", "json").json
    assert (verdict["verdict"], verdict["base"]) == ("block", harmful_branch)


@pytest.mark.parametrize(
    ("ref", "event"),
    [("main", {"issue": {"pull_request": {}}}), ("main", {}), ("pr", {"before": "{parent}"})],
    ids=["issue_comment", "workflow_dispatch or workflow_run", "a second push"],
)
def test_github_events_with_the_pull_request_checked_out(harmful_branch, cli, write, monkeypatch, tmp_path, ref, event):
    event = {key: git("rev-parse", "HEAD~") if key == "before" else value for key, value in event.items()}
    monkeypatch.setenv("GITHUB_SHA", git("rev-parse", ref))
    monkeypatch.setenv("GITHUB_REF", f"refs/heads/{ref}")
    path = write(tmp_path / ".git" / "event.json", event | {"repository": {"default_branch": "main"}})
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(path))
    git("clone", "--depth=1", "--branch=pr", tmp_path.as_uri(), "clone")
    monkeypatch.chdir("clone")
    verdict = cli("gate", "--format", "json").json
    assert (verdict["verdict"], verdict["base"]) == ("block", harmful_branch)
