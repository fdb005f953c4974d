import json
import re
import shlex
import shutil
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from evalgate.adopt.origin import installed_origin
from evalgate.config.load import load_config
from tests.repos import EXAMPLE, ROOT, change_agent, commit, copy_example, git, shell

RESULTS = ROOT / "tests/fixtures/results"
WORKFLOW = ".github/workflows/evalgate.yml"
HOOKS = ".pre-commit-config.yaml"


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and ".git" not in path.parts}


def test_from_promptfoo_results_to_a_working_gate(cli, write, program):
    shutil.copy(RESULTS / "promptfoo.base.json", "results.json")
    write("package.json", {"name": "app"})
    write("node_modules/x/results.jsonl", [{"id": 1, "score": 1}])
    git("init")
    assert cli("init", "--source", f"shop/evalgate@{'a' * 40}").code == 0
    assert list(load_config().suites) == ["results"]
    shell(program("pre-commit"), "validate-config", HOOKS)
    shell(program("check-jsonschema"), "--builtin-schema", "vendor.github-workflows", WORKFLOW)
    shell(program("zizmor"), "--offline", WORKFLOW)
    commit()
    assert cli("gate").code == 0
    shutil.copy(RESULTS / "promptfoo.head.json", "results.json")
    assert cli("gate", "--format", "json").json["suites"][0]["regressed"] == ["refund-over-limit", "refund-window"]


def test_rubrics_and_traces_are_found_and_a_second_run_changes_nothing(cli, write):
    for name in ("rubric.jsonl", "traces.jsonl"):
        shutil.copy(EXAMPLE / "evals" / name, name)
    write(".gitignore", "out/\n")
    for name in ("a", "b"):
        write(f"out/{name}.jsonl", [{"id": 1, "score": 1}])
    git("init")
    shown = cli("init").out
    assert (load_config().rubrics, len(load_config().suites)) == (("rubric.jsonl",), 2)
    assert (load_config().suites["pack"].sources, cli("compile", "--check").code) == (("traces.jsonl",), 0)
    assert "Git ignores" in shown
    before = everything()
    assert (cli("init").code, everything()) == (0, before)


@pytest.mark.parametrize(
    "existing",
    [
        "# ours\nrepos: # all\n- repo: meta\n  hooks: [{id: identity}]\nfail_fast: true\n",
        "# ours\r\nrepos:\r\n    # first\r\n    -   repo: meta\r\n        hooks: [{id: identity}]",
        "# ours\nrepos: []\n",
    ],
)
def test_existing_hooks_and_comments_stay(cli, write, existing):
    write(HOOKS, existing)
    git("init")
    cli("init", "--source", "shop/evalgate@v1")
    after = Path(HOOKS).read_bytes().decode()
    ours, *theirs = yaml.safe_load(after)["repos"]
    assert (ours["rev"], theirs) == ("v1", yaml.safe_load(existing)["repos"])
    assert (after.count("#"), "\r\n" in after) == (existing.count("#"), "\r\n" in existing)


def test_a_hooks_file_that_cannot_be_added_to_stops_everything(cli, write):
    write(HOOKS, "{repos: []}")
    git("init")
    assert (cli("init").code, list(everything())) == (2, [Path(HOOKS)])


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("test_run_20270101_090000.json", "test_run_20270102_171501.json"),
        ("runs/2027-01-01T09-00-00.123/results.json", "runs/2027-02-11T10-30-00.5/results.json"),
        ("results-1798761600.json", "results-1798848000.json"),
        ("results-3f9a1c2e.json", "results-b41d07aa.json"),
    ],
)
def test_a_name_that_changes_with_each_run_is_not_pinned(cli, write, first, later):
    write(first, [{"id": number, "score": 1} for number in range(20)])
    git("init")
    cli("init")
    commit()
    write(later, [{"id": number, "score": 0} for number in range(20)])
    [suite] = cli("gate", "--format", "json").json["suites"]
    assert (suite["pass_rate"]["head"], "2027" in suite["name"]) == (0, False)


def test_a_map_is_kept_and_a_file_that_needs_one_says_so(cli, write):
    write("ragas.csv", "user_input,faithfulness\nWhy?,0.9\nHow?,0.2\n")
    git("init")
    shown = cli("init").out
    assert ("skipped `ragas.csv`" in shown, "--map id=" in shown, Path(WORKFLOW).exists()) == (True, True, False)
    assert cli(*shlex.split(re.search("`evalgate (init --map[^`]*)`", shown)[1])).code == 0
    commit()
    assert cli("gate", "--format", "json").json["suites"][0]["passing"] == 1


def test_a_scale_is_kept(cli, write):
    write("results.csv", "id,score\na,5\nb,2\n")
    git("init")
    assert "evalgate init --scale=1,5" in cli("init").out
    cli("init", "--scale=1,5")
    assert load_config().suites["results"].scale == (1, 5)


def test_a_second_try_finishes_what_a_full_disk_stopped(cli, write):
    write("results.jsonl", [{"id": number, "score": 1} for number in range(5000)])
    git("init")
    assert shell("bash", "-c", "ulimit -f 20; evalgate init", check=False).returncode == 2
    assert (cli("init").code, Path("evals/baselines/results.jsonl").exists()) == (0, True)


INSPECT = "from inspect_ai import Task, task\n\n@task\ndef support():\n    return Task([])\n"
LM_EVAL = "lm_eval --model hf \\\n  --model_args pretrained=gpt2 --tasks arc_easy --limit 20 --output_path out\n"
LM_EVAL_RESULTS = {
    "results": {},
    "configs": {"arc_easy": {}},
    "n-shot": {},
    "config": {"model": "hf", "model_args": {"pretrained": "gpt2"}, "limit": 20.0},
}
LM_EVAL_COMMAND = "lm_eval --model hf --model_args pretrained=gpt2 --limit 20 --tasks arc_easy --log_samples"


@pytest.mark.parametrize(
    ("files", "start", "installs", "secrets"),
    [
        (
            {"evals/a.py": INSPECT, ".env": "INSPECT_EVAL_MODEL=anthropic/claude\nANTHROPIC_API_KEY=hunter2"},
            "inspect eval evals/a.py --no-fail-on-error --model anthropic/claude",
            ["pip install anthropic inspect-ai"],
            ["ANTHROPIC_API_KEY"],
        ),
        (
            {"a.py": INSPECT.replace("[]", '[], model="openai/gpt"'), "requirements.txt": "inspect_ai\nopenai"},
            "inspect eval a.py --no-fail-on-error --log-dir",
            ["pip install -r requirements.txt"],
            ["OPENAI_API_KEY"],
        ),
        (
            {"promptfooconfig.yaml": "providers: [openai:gpt]", "package.json": {}, "package-lock.json": {}},
            "npx --yes promptfoo eval -c promptfooconfig.yaml",
            ["npm ci"],
            ["OPENAI_API_KEY"],
        ),
        (
            {"test_bot.py": "from deepeval.metrics import GEval", "pyproject.toml": "# deepeval", "uv.lock": ""},
            'DEEPEVAL_RESULTS_FOLDER="$EVALGATE_OUTPUT" deepeval test run test_bot.py',
            ["pip install uv", "uv sync --active --inexact --frozen --all-groups"],
            ["OPENAI_API_KEY"],
        ),
        (
            {"run.py": "from pydantic_evals import Dataset\ndataset.evaluate_sync(os.environ['SHOP_API_KEY'])"},
            "python run.py",
            ["pip install pydantic-evals"],
            ["SHOP_API_KEY"],
        ),
        ({"eval.sh": LM_EVAL}, LM_EVAL_COMMAND, ["pip install lm-eval"], []),
        ({"out/results_2027.json": LM_EVAL_RESULTS}, LM_EVAL_COMMAND, ["pip install lm-eval"], []),
        (
            {
                "tests/test_units.py": "",
                "tests/evals/test_bot.py": "",
                "pyproject.toml": "[build-system]\n[project.optional-dependencies]\ntest = ['pytest']",
            },
            "python -m pytest tests/evals --junitxml",
            ["pip install -e '.[test]'"],
            [],
        ),
    ],
)
def test_a_harness_gets_its_command_and_a_workflow_that_runs_it(cli, write, program, files, start, installs, secrets):
    for name, content in {".gitignore": ".env\nout/\n", **files}.items():
        write(name, content)
    git("init", "--initial-branch=trunk")
    shown = cli("init", "--source", f"shop/evalgate@{'a' * 40}").out
    [suite] = load_config().suites.values()
    assert (suite.command[: len(start)], suite.history, suite.run) == (start, True, ())

    workflow = yaml.safe_load(Path(WORKFLOW).read_text())
    assert (workflow[True]["push"], "schedule" in workflow[True]) == ({"branches": ["trunk"]}, True)
    for job in workflow["jobs"].values():
        install, ours = job["steps"][1:3]
        assert [line for line in install["run"].splitlines() if "venv" not in line] == installs
        assert (ours["with"]["run-evals"], list(ours.get("env", ()))) == (True, secrets)
    assert (all(name in shown for name in secrets), "hunter2" in Path(WORKFLOW).read_text()) == (True, False)
    shell(program("check-jsonschema"), "--builtin-schema", "vendor.github-workflows", WORKFLOW)
    shell(program("zizmor"), "--offline", WORKFLOW)


def test_a_command_goes_on_writing_where_it_does(cli, write):
    write(".gitignore", "out/\n")
    write("it's.sh", """mkdir -p out; echo '{"id": 1, "score": 1}' > out/run-$(date +%s).jsonl""")
    git("init")
    assert "--command" in cli("init").out
    shell("sh", "it's.sh")
    assert cli("init", "--command", 'sh "it\'s.sh"').code == 0
    assert load_config().suites["evals"].run == ("out/run-*.jsonl",)
    commit()
    assert cli("run").code == 0
    assert cli("init", "--command", "other").code == 2


def test_in_a_monorepo(cli, monkeypatch):
    copy_example("apps/bot")
    git("init")
    monkeypatch.chdir("apps/bot")
    cli("init")
    assert 'working-directory: "apps/bot"' in Path("../../.github/workflows/evalgate-apps-bot.yml").read_text()
    assert '["--config", "apps/bot/evalgate.toml"]' in Path("../..", HOOKS).read_text()


@pytest.mark.parametrize("url", ["https://me:pw@github.com/shop/evalgate.git", "ssh://git@github.com/shop/evalgate"])
def test_the_origin_is_where_pip_installed_from(monkeypatch, url):
    record = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    monkeypatch.setattr(metadata, "distribution", lambda _: SimpleNamespace(read_text=lambda _: record))
    assert installed_origin() == ("github.com", "shop/evalgate", "abc")


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_installed_outside_the_checkout_it_does_the_same_job(how, release, offline, cli, tmp_path, monkeypatch):
    pip = [sys.executable, "-m", "pip"]
    wanted = f"git+{release.as_uri()}"
    if how == "wheel":
        shell(*pip, "wheel", "--no-deps", "-w", "dist", release, **offline)
        [wanted] = Path("dist").resolve().glob("*.whl")
    shell(sys.executable, "-m", "venv", "--without-pip", "installed")
    shell(*pip, "--python", "installed", "install", "--no-compile", wanted, **offline)
    command = tmp_path / "installed/bin/evalgate"
    copy_example("project")
    monkeypatch.chdir("project")
    commit()
    shell(command, "init")
    shell(command, "schema", "config")
    change_agent("RETURN_DAYS = 30", "RETURN_DAYS = 90")
    for format in ("markdown", "html"):
        done = shell(command, "gate", "--format", format, check=False)
        assert (done.returncode, done.stdout) == (20, cli("gate", "--format", format).out)


def test_globs_are_expanded_where_no_shell_does_it(cli, write):
    for trial in range(2):
        write(f"out/{trial}.jsonl", [{"id": 1, "score": trial}])
    assert '"trials":"PF"' in cli("baseline", "out/*.jsonl").out
