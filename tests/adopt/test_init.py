import json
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
