"""`evalgate run`, with real commands and repositories."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from tests.repos import ROOT, commit, copy_example, edit, git, shell
from tests.snapshot import assert_snapshot


def worktrees():
    return git("worktree", "list").count("\n") + 1


def test_a_broken_case_is_confirmed_and_the_evidence_reproduces_it(project, cli):
    project.start().breaks("c7")
    commit()
    assert project.run("--evidence", "../evidence.json.gz") == ["confirmed"]
    assert [call["folder"] == os.getcwd() for call in project.calls] == [True, True, False, True, False, True]
    assert "EVALGATE_CASES" not in project.calls[0]["variables"]
    assert len({call["variables"]["EVALGATE_OUTPUT"] for call in project.calls}) == 6
    assert project.verdict["suites"][0]["reruns"]["cost"] == 0.14
    assert (git("status", "--porcelain"), worktrees()) == ("", 1)

    again = cli("reproduce", "../evidence.json.gz", "--format", "json")
    assert (again.code, again.json["fingerprint"], len(project.calls)) == (20, project.verdict["fingerprint"], 6)
    assert again.json["suites"] == project.verdict["suites"]


def test_the_comment(project, cli, monkeypatch):
    monkeypatch.setattr("evalgate.gate.reruns.side.time.perf_counter", lambda: 0)
    project.start().breaks("c7")
    assert_snapshot("run-block.md", cli("run", "--format", "markdown").out, project.base)


@pytest.mark.parametrize(
    "command", ["gate", "hook gate", "baseline", "record", "waive c1 --reason r --owner o --until 2099-01-01"]
)
def test_no_other_command_runs_it(project, cli, command):
    project.start()
    cli(*command.split())
    assert project.calls == []


def test_other_commands_find_its_results_for_that_commit_alone(project, cli, monkeypatch):
    project.start("history = true").breaks("c7")
    assert "has not been run for this commit" in cli("gate").out
    commit()
    project.run()
    assert [reason["code"] for reason in cli("gate", "--format", "json").json["reasons"]] == ["undecided"]
    assert cli("record", "--format", "json").json["suites"][0]["passing"] == 29
    cli("baseline", "-o", "../baseline.jsonl")
    assert '"trials":"F"' in Path("../baseline.jsonl").read_text()

    project.breaks("c7", "c8")
    assert "nothing was evaluated" in cli("gate").out
    commit()
    monkeypatch.setenv("CI", "true")
    refused = cli("gate", "--base", "main")
    assert (refused.code, "`evalgate run`" in refused.err) == (2, True)


def test_gate_lists_the_cases_that_are_worth_rerunning(project, cli):
    project.start().breaks("c7")
    project.run()
    cli("gate", "--to-rerun", "../cases.jsonl")
    [wanted] = map(json.loads, Path("../cases.jsonl").read_text().splitlines())
    assert wanted == {"id": "c7", "trials": 19, "suite": "main"}
    shell("python", "eval.py", EVALGATE_CASES="../cases.jsonl", TO="../more.jsonl", check=False)
    more = [row | {"trial": n} for n, row in enumerate(map(json.loads, Path("../more.jsonl").read_text().splitlines()))]
    [first] = Path(".evalgate").rglob("run.jsonl")
    assert cli("gate", "--run", first, "--run", project.write("../more.jsonl", more)).code == 20


def test_a_command_that_writes_to_the_suites_own_path_keeps_its_full_run(project):
    project.start('run = "out/run.jsonl"', "mkdir -p out; TO=out/run.jsonl python eval.py").breaks("c7")
    assert project.run() == ["confirmed"]
    assert len(Path("out/run.jsonl").read_text().splitlines()) == 30


def test_no_results_is_an_error_with_the_end_of_the_output(project, cli):
    project.start('run = "out/run.jsonl"', "mkdir -p out; TO=out/run.jsonl python eval.py")
    assert project.run() == []
    key = "sk-" + "a1B2c3D4" * 5
    project.write(
        "system.py", f"print('::error::early\\n' * 50_000 + 'uses {key}', flush=True)\nraise KeyError('MODEL')"
    )
    result = cli("run")
    assert (result.code, "exited with 1" in result.err, "KeyError: 'MODEL'" in result.err) == (2, True, True)
    assert (key in result.err, "\n::" in result.err, len(result.err) < 2000) == (False, False, True)
    assert list(Path(".evalgate").rglob("*.jsonl")) == []


def test_logs_and_summaries_beside_the_results_are_passed_over(project):
    project.start(command='python eval.py; cd "$EVALGATE_OUTPUT"; echo x > a.log; echo {\\"total\\":3} > summary.json')
    assert project.run() == []


def test_a_new_command_cannot_hide_a_break(project, cli):
    project.start().breaks("c7")
    project.write("good.jsonl", [{"id": f"c{number}", "passed": True} for number in range(30)])
    edit("evalgate.toml", "python eval.py", 'cp good.jsonl "$EVALGATE_OUTPUT"')
    assert (project.run(), project.verdict["verdict"]) == (["setting-loosened", "passes-by-change"], "block")
    project.breaks()
    assert project.run() == ["setting-loosened"]


def test_the_base_runs_its_own_command(project):
    project.write("models.py", "import os\nBROKEN = ['c7'] * (os.environ['MODEL'] == 'small')")
    project.start(command="MODEL=large python eval.py")
    git("checkout", "main")
    project.write("system.py", "from models import BROKEN")
    commit()
    git("checkout", "-B", "pr")
    edit("evalgate.toml", "large", "small")
    assert project.run() == ["setting-loosened", "confirmed"]


def test_an_accepted_change_is_not_rerun(project, cli):
    project.start().breaks("c7", "c8", "c9")
    cli("accept", "--reason", "A cheaper model", "--owner", "platform")
    project.run()
    assert (project.verdict["verdict"], len(project.calls)) == ("warn", 1)


def test_a_suite_that_the_change_does_not_touch_is_not_run(project):
    project.start('depends_on = ["*.py"]').write("README.md", "Hello")
    commit()
    assert (project.run(), project.calls, "was skipped" in project.notes) == ([], [], True)


def test_with_no_baseline_the_base_is_run_in_full(project):
    project.start(baseline=False).breaks("c7")
    assert (project.run(), len(project.calls[1]["wanted"])) == (["confirmed"], 30)
    project.breaks()
    assert project.run() == []
    project.write("requirements.txt", "openai==9")
    assert project.run() == ["shared-set-up"]


@pytest.mark.parametrize(
    ("file", "verdict"),
    [
        ("README.md", "warn"),
        ("uv.lock", "block"),
        ("eval-requirements.txt", "block"),
        (".python-version", "block"),
        ("go.mod", "block"),
        ("docker-compose.yml", "block"),
        (".github/actions/set-up/action.yml", "block"),
        (".github/workflows/evals.yml", "block"),
    ],
)
def test_the_base_excuses_nothing_if_the_set_up_changed(project, monkeypatch, file, verdict):
    project.start()
    git("checkout", "main")
    project.breaks("c7")
    project.write(file, "One version")
    commit()
    git("checkout", "-B", "pr")
    project.write(file, "Another version")
    commit()
    project.run()
    assert (project.verdict["verdict"], file in project.notes) == (verdict, verdict == "block")


def test_the_base_finds_the_ignored_files_and_cannot_write_to_them(project):
    project.start(command=". ./.env && cat out/data && echo $PWD >> out/written && python eval.py").breaks("c7")
    project.write(".env", "export KEY=1")
    project.write("out/data", "x")
    assert project.run() == ["confirmed"]
    assert {call["variables"]["KEY"] for call in project.calls} == {"1"}
    assert set(Path("out/written").read_text().split()) == {os.getcwd()}


@pytest.mark.parametrize("megabytes", [0, 51])
def test_the_base_builds_its_own_of_what_the_command_builds(project, megabytes):
    build = "test -f out/in/system.py || { mkdir -p out/in; cp src/system.py out/in; }"
    project.write("src/system.py", "BROKEN = []")
    project.start(command=f"{build}; test -f out/data && PYTHONPATH=out/in python eval.py")
    project.write("src/system.py", "BROKEN = ['c7']")
    os.truncate(project.write("out/data", ""), megabytes << 20)
    assert project.run() == ["confirmed"]
    assert "c7" in Path("out/in/system.py").read_text()


def test_a_floor_does_not_make_up_for_a_base_that_cannot_be_run(project):
    project.start("min_pass_rate = 0.5", "test -d .git && python eval.py", baseline=False).breaks("c7")
    assert (project.run(), "exited with 1" in project.notes) == (["nothing-to-compare"], True)


FINDER = """
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {file!r}) if name == "system" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("folder", ["src", "python/lib"])
@pytest.mark.parametrize("install", ["pth", "finder", "copy", "variable"])
def test_the_base_runs_its_own_code_however_the_project_is_installed(project, install, folder, monkeypatch):
    project.write("src/notes.txt", "")
    project.write("examples/system.py", "BROKEN = ['c7']  # A namesake")
    project.write(f"{folder}/system.py", "BROKEN = []")
    project.start(command=".venv/bin/python eval.py")
    module = project.write(f"{folder}/system.py", "BROKEN = ['c7']").resolve()
    shell(sys.executable, "-m", "venv", "--without-pip", ".venv")
    [site] = Path(".venv").glob("lib/*/site-packages")
    if install == "pth":
        project.write(site / "project.pth", str(module.parent))
    elif install == "finder":
        project.write(site / "project_finder.py", FINDER.format(file=str(module)))
        project.write(site / "project.pth", "import project_finder")
    elif install == "copy":
        project.write(site / "system.py", module.read_text())
        project.write(site / "project-1.dist-info/RECORD", "system.py,,")
        project.write(site / "project-1.dist-info/direct_url.json", {"url": Path.cwd().as_uri(), "dir_info": {}})
    else:
        monkeypatch.setenv("PYTHONPATH", str(module.parent))
    assert project.run() == ["confirmed"]
    assert Path(".venv/pyvenv.cfg").exists()


def test_a_workspace_package_in_node_modules_is_the_bases_own(project):
    project.write("packages/bot/system.py", "BROKEN = []")
    project.write("src/unused", "")
    project.start(command="PYTHONPATH=node_modules/@shop/bot:node_modules/other python eval.py")
    project.write(".git/info/exclude", "node_modules")
    project.write("node_modules/other/other.py", "")
    Path("node_modules/@shop").mkdir()
    Path("node_modules/@shop/bot").symlink_to("../../packages/bot")
    project.write("packages/bot/system.py", "import other\nBROKEN = ['c7']")
    assert project.run() == ["confirmed"]


# On the base, it starts a child and hangs.
HANGING = 'if [ -f .git ]; then sleep 600 & echo $! > "$CALLS.pid"; wait; fi; python eval.py'


def has_ended(pid_file):
    for _ in range(100):
        state = shell("ps", "-o", "stat=", "-p", pid_file.read_text().strip(), check=False).stdout
        if not state.strip("Z+ \n"):
            return True
        time.sleep(0.05)
    return False


def test_a_time_out_ends_the_processes_and_falls_back_on_the_baseline(project):
    project.start("timeout = 3", HANGING).breaks("c7")
    assert (project.run(), "within 3 seconds" in project.notes) == (["case-collapse"], True)
    assert (has_ended(project.log.with_suffix(".pid")), worktrees()) == (True, 1)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_processes_and_removes_the_worktree(project, sent, tmp_path):
    project.start(command=HANGING).breaks("c7")
    (tmp_path / "temporary").mkdir()
    running = subprocess.Popen(
        [sys.executable, "-m", "evalgate", "run"],
        env={**os.environ, "TMPDIR": str(tmp_path / "temporary")},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    pid_file = project.log.with_suffix(".pid")
    while running.poll() is None and not (pid_file.exists() and pid_file.read_text()):
        time.sleep(0.05)
    running.send_signal(sent)
    assert (b"Traceback" in running.communicate()[1], running.returncode) == (False, 130)
    assert (has_ended(pid_file), worktrees(), os.listdir(tmp_path / "temporary")) == (True, 1, [])


def test_labels_and_a_pack(project):
    copy_example()
    replay = 'evalgate replay evals/pack.json --call agent:replay -o "$EVALGATE_OUTPUT/run.jsonl"'
    edit("evalgate.toml", "[suites.support]", "[suites.support]\ncommand = 'python run_evals.py --seed $RANDOM'")
    edit("evalgate.toml", "deterministic = true", f"command = '{replay}'")
    commit()
    git("checkout", "-b", "pr")
    edit("agent.py", "REFUND_LIMIT = 200", "REFUND_LIMIT = 2000")
    assert {"confirmed", "pack-regressed"} <= set(project.run())
    [case] = project.verdict["suites"][0]["highlights"][0]["worst"]
    assert (case["base_reruns"], case["head_reruns"]) == ("PPPPP", "FFFFF")


def test_without_a_command_it_says_so(cli, example):
    result = cli("run")
    assert (result.code, "`command`" in result.err) == (2, True)


def test_the_gitlab_recipe(project, program, monkeypatch):
    recipe = ROOT / "examples/gitlab-ci.yml"
    shell(program("check-jsonschema"), "--builtin-schema", "vendor.gitlab-ci", recipe)
    project.start().breaks("c7")
    commit()
    job = yaml.safe_load(recipe.read_text())["evalgate"]
    variables = {"CI": "true", "GITLAB_CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": project.base}
    codes = [
        shell("sh", "-c", line, check=False, **variables).returncode for line in job["script"] + job["after_script"]
    ]
    assert (codes, "<failure " in Path(job["artifacts"]["reports"]["junit"]).read_text()) == (
        [20, 0, 0],
        True,
    )
    assert all(Path(path).exists() for path in job["artifacts"]["paths"])


@pytest.mark.parametrize("failing_records", [1, 6])
def test_undoing_the_newest_gain_of_one_case_blocks(project, cli, failing_records):
    project.start("history = true", baseline=False)
    git("checkout", "main")
    for broken in [("c7",)] * failing_records + [()]:
        project.breaks(*broken)
        commit()
        project.run("--max-extra", "0")
        assert cli("record").code == 0
    git("checkout", "-B", "pr")
    project.breaks("c7")
    assert project.run() == ["confirmed"]


def test_a_new_map_cannot_hide_a_break(project):
    project.start(command='python eval.py; sed -i.old "s/}$/, \\"ran\\": true}/" "$EVALGATE_OUTPUT/run.jsonl"')
    project.breaks("c7", "c8", "c9", "c10")
    project.write("evalgate.toml", Path("evalgate.toml").read_text() + 'map = { passed = "ran" }\n')
    assert project.run() == ["setting-loosened", "passes-by-change"]


def test_an_old_command_that_no_longer_runs_leaves_the_new_ones_verdict(project):
    project.start()
    Path("eval.py").rename("renamed.py")
    edit("evalgate.toml", "eval.py", "renamed.py")
    assert project.run() == ["setting-loosened"]


@pytest.mark.parametrize(
    ("added", "codes"), [("[tool.evalgate.gate]", []), ("dependencies = ['x']", ["shared-set-up"])]
)
def test_evalgates_own_settings_are_no_dependency(project, added, codes):
    project.write("pyproject.toml", "[project]\n")
    project.start(baseline=False).write("pyproject.toml", f"[project]\n{added}\n")
    assert project.run() == codes
