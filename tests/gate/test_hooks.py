"""Real `git commit` calls, with the hooks that pre-commit and prek install from this repository."""

import os
import sys
from pathlib import Path

import pytest

from tests.repos import change_agent, commit, copy_example, edit, git, shell

HOOKS = ("evalgate-lint", "evalgate-pack", "evalgate-gate")
HARM = ("REFUND_LIMIT = 200", "REFUND_LIMIT = 2000")

pytestmark = pytest.mark.xdist_group("hooks")


@pytest.fixture(params=["pre-commit", "prek"])
def install(request, release, offline, program, tmp_path_factory, monkeypatch, write):
    home = tmp_path_factory.getbasetemp() / request.param
    for name, value in {**offline, "PRE_COMMIT_HOME": home, "PREK_HOME": home}.items():
        monkeypatch.setenv(name, str(value))
    entry = {"repo": str(release), "rev": git("rev-parse", "HEAD", cwd=release), "hooks": [{"id": h} for h in HOOKS]}
    # The wheels are for this Python, and prek would otherwise take any that it finds outside a venv.
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{Path(sys.executable).resolve().parent}")
    version = {"python": "python{}.{}".format(*sys.version_info)}
    write(".pre-commit-config.yaml", {"repos": [entry], "default_language_version": version})
    git("init")
    shell(program(request.param), "install")


def try_commit(*options, cwd="."):
    done = shell("git", "commit", "-m", "Try", *options, cwd=cwd, check=False)
    return done.returncode == 0, done.stdout


def refusals_command(output, hook):
    """The last line that a hook printed."""
    section = (
        output.partition(f"- hook id: {hook}")[2].partition("\nevalgate gate...")[0].partition("\nevalgate pack...")[0]
    )
    return section.strip().splitlines()[-1].strip()


def test_each_hook_refuses_and_its_command_or_the_fix_gets_through(install):
    copy_example()
    git("add", "-A")
    assert try_commit()[0], "a first commit"

    edit("evals/rubric.jsonl", "support.thanks", "support.length")
    done, output = try_commit("-a")
    assert (done, "evals/rubric.jsonl:4" in output) == (False, True)
    assert refusals_command(output, "evalgate-lint") == "evalgate lint evals/rubric.jsonl && git add evals/rubric.jsonl"
    git("checkout", ".")

    edit("evals/incidents.json", '"high"', '"critical"')
    done, output = try_commit("-a")
    assert not done
    shell("sh", "-c", refusals_command(output, "evalgate-pack"))
    assert try_commit()[0]

    git("rm", "evals/incidents.json")
    done, output = try_commit()
    assert (done, "- hook id: evalgate-pack" in output) == (False, True)
    git("reset", "--hard")

    change_agent(*HARM)
    done, output = try_commit("-a")
    assert (done, "evalgate: block" in output) == (False, True)
    git("config", "user.name", "test")
    shell("sh", "-c", refusals_command(output, "evalgate-gate"))
    done, output = try_commit("-a")
    assert (done, "evalgate: warn" in output) == (True, True)


def test_in_a_worktree_with_crlf(install):
    copy_example()
    commit()
    git("config", "core.autocrlf", "true")
    git("worktree", "add", "../tree-" + Path.cwd().name)
    tree = Path("../tree-" + Path.cwd().name)
    assert b"\r\n" in (tree / "evals/pack.json").read_bytes()
    assert try_commit("--allow-empty", cwd=tree)[0]
    change_agent(*HARM, cwd=tree)
    assert not try_commit("-a", cwd=tree)[0]


def test_only_what_is_staged_counts(example, cli):
    change_agent(*HARM)
    assert cli("hook", "gate").code == 0
    git("add", "-A")
    change_agent(*reversed(HARM))
    assert (cli("hook", "gate").code, cli("gate").code) == (20, 0)


def test_an_untracked_source_is_not_part_of_the_commit(example, cli, write):
    edit("evalgate.toml", '"evals/incidents.json"', '"evals/incidents*.json"')
    write("evals/incidents-new.json", {"incident_id": "I-1", "input": "Hello", "expected": "Hi"})
    cli("compile")
    git("add", "-u")
    result = cli("hook", "pack")
    assert result.code == 1
    shell("sh", "-c", result.out.splitlines()[-1])
    assert cli("hook", "pack").code == 0


def test_the_baseline_stands_in_for_a_run_that_only_ci_makes(example, cli, monkeypatch):
    monkeypatch.setenv("CI", "true")
    git("rm", "-r", "evals/runs")
    result = cli("hook", "gate")
    assert (result.code, result.out.count("last known results")) == (0, 2)


def test_a_project_in_a_subfolder(cli):
    copy_example("services/support")
    commit()
    change_agent(*HARM, cwd="services/support")
    git("add", "-A")
    result = cli("hook", "gate", "--config", os.path.join("services", "support", "evalgate.toml"))
    assert (result.code, "--config services/support/evalgate.toml" in result.out) == (20, True)


@pytest.mark.parametrize("hook", ["lint", "pack", "gate"])
def test_no_config_points_to_init(cli, hook):
    commit()
    result = cli("hook", hook)
    assert (result.code, result.err.rstrip().endswith("`evalgate init`.")) == (2, True)


def test_the_manifest_is_valid(release, program):
    assert shell(program("pre-commit"), "validate-manifest", release / ".pre-commit-hooks.yaml").stdout == ""


def test_a_merge_may_bring_in_what_the_other_branch_accepted(example, cli):
    git("branch", "feature")
    change_agent("RETURN_DAYS = 30", "RETURN_DAYS = 90")
    cli("baseline")
    commit()
    git("checkout", "feature")
    git("merge", "--no-ff", "--no-commit", "main")
    assert cli("hook", "gate").code == 0


def test_a_rubric_and_a_baseline_in_a_submodule_are_read_at_the_pinned_commit(cli, write, monkeypatch):
    write("shared/rubric.csv", "id,text,weight\nfact,States the fact.,1\n")
    write("shared/baseline.jsonl", [{"id": "a", "score": 1}])
    commit("shared")
    Path("project").mkdir()
    monkeypatch.chdir("project")
    suite = 'run = "run.jsonl"\nbaseline = "shared/baseline.jsonl"\ndeterministic = true\n'
    write("evalgate.toml", f'rubrics = ["shared/rubric.csv"]\n[suites.main]\n{suite}')
    write("run.jsonl", [{"id": "a", "score": 1}])
    git("init")
    git("-c", "protocol.file.allow=always", "submodule", "add", "../shared")
    commit()
    write("run.jsonl", [{"id": "a", "score": 0}])
    git("add", "run.jsonl")
    write("shared/baseline.jsonl", [{"id": "a", "score": 0}])
    monkeypatch.setenv("GIT_DIR", str(Path(".git").resolve()))
    assert (cli("hook", "lint").code, cli("hook", "gate").code) == (0, 20)
