"""`action.yml` under act. act reaches for outside hosts, so `test_act.py` runs these where there is only loopback."""

import json
import shutil
import socket
import sys
from pathlib import Path

import pytest
import yaml

from tests.github.stand_in import TOKEN
from tests.repos import ROOT, change_agent, commit, copy_example, git, pull_request_checkout, shell

WORKFLOW = ".github/workflows/evalgate.yml"


@pytest.fixture
def act(github, release, offline, tmp_path, write):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "act must not have a network"

    def run(**variables):
        commit("origin")
        event = write(tmp_path / "event.json", pull_request_checkout("origin", "checkout"))
        options = f"""pull_request -W {WORKFLOW} -e {event} --json -P ubuntu-latest=-self-hosted --no-cache-server
            --cache-server-addr 127.0.0.1 --artifact-server-addr 127.0.0.1 --container-daemon-socket -
            --action-cache-path {tmp_path}/act -s GITHUB_TOKEN={TOKEN} --local-repository shop/evalgate@v1={release}"""
        settings = [word for pair in github.variables.items() for word in ("--env", "=".join(pair))]
        quiet = {"HOME": tmp_path, "ACT_DISABLE_VERSION_CHECK": 1, "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
        done = shell("act", *options.split(), *settings, cwd="checkout", check=False, **quiet, **offline | variables)
        lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        outputs = {line["name"]: line["arg"] for line in lines if line.get("command") == "set-output"}
        assert "verdict" in outputs, done.stdout
        return done.returncode, outputs, [line["content"] for line in lines if line.get("command") == "summary"]

    return run


def test_a_pull_request_from_pass_to_block(act, github, write):
    copy_example("origin")
    git("init", cwd="origin")
    shell("evalgate", "init", "--source", "shop/evalgate@v1", cwd="origin")
    base = commit("origin")
    git("checkout", "-b", "pr", cwd="origin")
    # A pull request's own files must not stand in for the modules that the Action runs.
    for module in ("venv.py", "pip.py", "evalgate/__init__.py"):
        write(f"origin/{module}", "raise SystemExit('shadowed')")
    code, outputs, summaries = act()
    assert (code, outputs["verdict"], github.writes, "evalgate: pass" in summaries[0]) == (0, "pass", ["POST"], True)

    shutil.rmtree("origin/evalgate")
    change_agent("REFUND_LIMIT = 200", "REFUND_LIMIT = 2000", cwd="origin")
    code, outputs, _ = act()
    assert (code, github.writes, "evalgate: block" in github.comments[0]["body"]) == (1, ["POST", "PATCH"], True)
    laptop = shell("evalgate", "gate", "--base", base, cwd="origin", check=False)
    assert (laptop.returncode, outputs["fingerprint"] in laptop.stdout) == (20, True)


def test_a_repository_with_only_promptfoo_results(act, github):
    Path("origin").mkdir()
    shutil.copy(ROOT / "tests/fixtures/results/promptfoo.base.json", "origin/results.json")
    commit("origin")
    git("checkout", "-b", "pr", cwd="origin")
    shell("evalgate", "init", "--source", "shop/evalgate@v1", cwd="origin")
    code, _, _ = act()
    assert (code, "no baseline at the base commit" in github.comments[0]["body"]) == (0, True)


def test_a_failed_install_is_reported_from_an_interpreter_with_a_space_in_its_path(act, github, write, tmp_path):
    shell(sys.executable, "-m", "venv", "--without-pip", "my python")
    step = {"uses": "shop/evalgate@v1", "with": {"python": str(tmp_path / "my python/bin/python")}}
    job = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v7"}, step]}
    write(f"origin/{WORKFLOW}", yaml.safe_dump({"on": "pull_request", "jobs": {"gate": job}}))
    commit("origin")
    git("checkout", "-b", "pr", cwd="origin")
    code, outputs, _ = act(PIP_FIND_LINKS=tmp_path, PIP_CONFIG_FILE="/dev/null")
    assert (code, outputs["verdict"], "installing evalgate failed" in github.comments[0]["body"]) == (1, "error", True)
