"""`action.yml` under act. act reaches for outside hosts, so `test_act.py` runs these where there is only loopback."""

import json
import os
import re
import shutil
import socket
import sys
from pathlib import Path

import pytest
import yaml

from tests.github.stand_in import TOKEN
from tests.repos import ROOT, change_agent, commit, copy_example, edit, git, pull_request_checkout, shell

WORKFLOW = ".github/workflows/evalgate.yml"
UPLOAD = re.search(r"actions/upload-artifact@\w+", (ROOT / "evalgate/adopt/templates/workflow.yml.jinja").read_text())[
    0
]


@pytest.fixture
def act(github, release, offline, tmp_path, write):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "act must not have a network"

    # It stands in for the real one, which needs GitHub, and fails unless the files are there.
    step = {"shell": "bash", "env": {"FILES": "${{ inputs.path }}"}, "run": "ls $FILES"}
    inputs = {name: {"description": name} for name in ("name", "path")}
    stand_in = {"name": "upload", "inputs": inputs, "runs": {"using": "composite", "steps": [step]}}
    uploader = write(tmp_path / "upload/action.yml", yaml.safe_dump(stand_in))

    def run(name="pull_request", event=None, **variables):
        if event is None:
            commit("origin")
            event = pull_request_checkout("origin", "checkout")
        event = write(tmp_path / "event.json", event)
        options = f"""{name} -W {WORKFLOW} -e {event} --json -P ubuntu-latest=-self-hosted --no-cache-server
            --cache-server-addr 127.0.0.1 --artifact-server-addr 127.0.0.1 --container-daemon-socket -
            --action-cache-path {tmp_path}/act -s GITHUB_TOKEN={TOKEN} --local-repository shop/evalgate@v1={release}
            --local-repository {UPLOAD}={uploader.resolve().parent}"""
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
    change_agent("RETURN_DAYS = 30", "RETURN_DAYS = 30  # days", cwd="origin")
    shell("python", "run_evals.py", "--seed", "1", cwd="origin")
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


EVAL = """
import json, os, time
os.makedirs("out", exist_ok=True)
with open("out/run.jsonl", "w") as file:
    for case in range(40):
        print(json.dumps({"id": case, "passed": case >= BROKEN, "latency": time.time() % 100}), file=file)
"""


def test_three_pushes_record_and_a_pull_request_is_judged_against_them(act, github, write):
    workflow = yaml.safe_load((ROOT / "examples/workflows/history.yml").read_text())
    workflow["on"] = workflow.pop(True)
    for job in workflow["jobs"].values():
        job["steps"][1:-1] = [{"run": "python3 run_evals.py"}]
        job["steps"][-1]["uses"] = "shop/evalgate@v1"
    write(f"origin/{WORKFLOW}", yaml.safe_dump(workflow))
    write("origin/evalgate.toml", '[suites.main]\nrun = "out/run.jsonl"\nhistory = true\n')
    write("origin/.gitignore", "out/\n")
    write("origin/run_evals.py", "BROKEN = 0" + EVAL)
    git("init", "--bare", "bare.git")
    bare = Path("bare.git").resolve().as_uri()
    for _ in range(3):
        commit("origin")
        git("push", bare, "main", cwd="origin")
        shutil.rmtree("checkout", ignore_errors=True)
        git("clone", "--depth=1", bare, "checkout")
        code, _, summaries = act("push", {"ref": "refs/heads/main", "repository": {"default_branch": "main"}})
        assert (code, "1 suite recorded" in summaries[0]) == (0, True)

    git("checkout", "-b", "pr", cwd="origin")
    write("origin/run_evals.py", "BROKEN = 3" + EVAL)
    commit("origin")
    git("push", bare, "pr", cwd="origin")
    event = pull_request_checkout("origin", "checkout")
    git("remote", "set-url", "origin", bare, cwd="checkout")
    code, outputs, _ = act(event=event)
    assert (code, "and 2 more" in github.comments[0]["body"]) == (1, True)

    git("clone", "--branch=pr", bare, "laptop")
    shell("python", "run_evals.py", cwd="laptop")
    laptop = shell("evalgate", "gate", cwd="laptop", check=False)
    assert (laptop.returncode, outputs["fingerprint"] in laptop.stdout) == (20, True)


def test_run_evals_reruns_both_commits_without_the_token(act, github, write, tmp_path):
    step = {"uses": "shop/evalgate@v1", "with": {"run-evals": True}}
    job = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v7"}, step]}
    write(f"origin/{WORKFLOW}", yaml.safe_dump({"on": "pull_request", "jobs": {"gate": job}}))
    command = f"env | cat - /proc/$PPID/environ >> {tmp_path}/seen; python3 run_evals.py"
    write("origin/evalgate.toml", f"[suites.main]\nrun = 'out/run.jsonl'\ncommand = '{command}'\n")
    write("origin/run_evals.py", "BROKEN = 0" + EVAL)
    commit("origin")
    git("checkout", "-b", "pr", cwd="origin")
    write("origin/run_evals.py", "BROKEN = 1" + EVAL)
    code, _, _ = act()
    assert (code, "base 6/6" in github.comments[0]["body"]) == (1, True)
    # act gives every step the token under names of its own, which a runner does not.
    seen = (tmp_path / "seen").read_text().replace("\0", "\n").splitlines()
    assert {line.partition("=")[0] for line in seen if TOKEN in line} <= {"GITHUB_TOKEN", "INPUT_TOKEN"}


INSPECT_TASK = """
import sys

sys.path.insert(0, __file__.rpartition("evals")[0] or "..")
from bot import answer
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelAPI, ModelOutput, modelapi
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer

@modelapi("bot")
class Bot(ModelAPI):
    async def generate(self, input, tools, tool_choice, config):
        return ModelOutput.from_content(self.model_name, answer(input[-1].text))

@scorer(metrics=[accuracy()])
def states_the_fact():
    async def score(state, target):
        value = CORRECT if target.text in state.output.completion else INCORRECT
        return Score(value=value, explanation=f"Looked for '{target.text}'")
    return score

@task
def evals():
    facts = {"return": "30 days", "ship": "3 to 5", "gift card": "never expire"}
    samples = [Sample(f"About {topic}?", target=fact, id=topic.replace(" ", "-")) for topic, fact in facts.items()]
    return Task(samples, scorer=states_the_fact(), model="bot/shop")
"""
# Each job installs Inspect anew, which takes minutes, so that journey is run only where its wheels are named.
INSPECT_WHEELS = os.environ.get("EVALGATE_INSPECT_WHEELS")


@pytest.mark.parametrize("harness", ["pytest", "inspect"] if INSPECT_WHEELS else ["pytest"])
def test_from_init_to_an_accepted_change_with_no_edit_by_hand(act, github, write, offline, harness):
    shutil.copytree(ROOT / "examples/first-eval", "origin", ignore=shutil.ignore_patterns("__pycache__"))
    if harness == "inspect":
        Path("origin/evals/test_bot.py").unlink()
        write("origin/evals/bot_task.py", INSPECT_TASK)
    wheels = {"PIP_FIND_LINKS": f"{offline['PIP_FIND_LINKS']} {INSPECT_WHEELS or ''}"}
    git("init", "--bare", "bare.git")
    bare = Path("bare.git").resolve().as_uri()

    def pull_request():
        commit("origin")
        git("push", "--force", bare, "main", "pr", cwd="origin")
        event = pull_request_checkout("origin", "checkout")
        git("remote", "set-url", "origin", bare, cwd="checkout")
        code, outputs, _ = act(event=event, **wheels)
        return code, outputs["verdict"]

    def merge():
        git("branch", "--force", "main", "pr", cwd="origin")
        git("push", bare, "main", cwd="origin")
        shutil.rmtree("checkout", ignore_errors=True)
        git("clone", "--depth=1", bare, "checkout")
        assert act("push", {"ref": "refs/heads/main", "repository": {"default_branch": "main"}}, **wheels)[0] == 0

    commit("origin")
    git("checkout", "-b", "pr", cwd="origin")
    shell("evalgate", "init", "--source", "shop/evalgate@v1", cwd="origin")
    assert pull_request() == (0, "pass")
    merge()
    improvement = '    "gift card": "Gift cards never expire.",\n'
    edit("origin/bot.py", "POLICIES = {\n", "POLICIES = {\n" + improvement)
    commit("origin")
    merge()

    edit("origin/bot.py", improvement, "")
    assert pull_request() == (1, "block")
    comment = github.comments[0]["body"]
    assert re.search("Why: .*never expire", comment), comment
    [accept] = re.findall(r"`(evalgate accept[^`]*)`", comment)
    shell("bash", "-c", accept, cwd="origin")
    assert pull_request() == (0, "warn")
