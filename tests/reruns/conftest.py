import json
import os
import sys
from pathlib import Path

import pytest

from tests.repos import commit, git

EVAL = """
import json, os, system
wanted = {f"c{number}": 1 for number in range(30)}
if "EVALGATE_CASES" in os.environ:
    wanted = {case["id"]: case["trials"] for case in map(json.loads, open(os.environ["EVALGATE_CASES"]))}
with open(os.environ["CALLS"], "a") as log:
    print(json.dumps({"folder": os.getcwd(), "wanted": wanted, "variables": dict(os.environ)}), file=log)
with open(os.environ.get("TO") or os.path.join(os.environ["EVALGATE_OUTPUT"], "run.jsonl"), "w") as file:
    for id, trials in wanted.items():
        for trial in range(trials):
            reply = "wrong" if id in system.BROKEN else "right"
            print(json.dumps({"id": id, "passed": reply == "right", "output": reply, "cost": 0.01}), file=file)
raise SystemExit(bool(system.BROKEN))
"""


class Project:
    """A repository whose suite has a command, on a branch that is about to change it."""

    def __init__(self, cli, write, log):
        self.cli, self.write, self.log = cli, write, log

    def start(self, settings="", command="python eval.py", baseline=True):
        settings = f"command = '{command}'\n{settings}\n" + ('baseline = "baseline.jsonl"\n' if baseline else "")
        self.write("evalgate.toml", f"[suites.main]\n{settings}")
        self.write("eval.py", EVAL)
        self.write(".gitignore", ".env\nout/\n.venv/\n")
        if not Path("src").exists():
            self.breaks()
        if baseline:
            self.write(
                "baseline.jsonl", [{"id": f"c{n}", "trial": t, "passed": True} for n in range(30) for t in range(4)]
            )
        self.base = commit()
        git("checkout", "-b", "pr")
        return self

    def breaks(self, *cases):
        self.write("system.py", f"BROKEN = {cases}\n")

    def run(self, *flags):
        result = self.cli("run", "--format", "json", *flags)
        assert result.code != 2, result.err
        self.verdict = result.json
        self.notes = " ".join(self.verdict["notes"])
        return [reason["code"] for reason in self.verdict["reasons"]]

    @property
    def calls(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()] if self.log.exists() else []


@pytest.fixture
def project(cli, write, monkeypatch, tmp_path):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return Project(cli, write, tmp_path / "calls")
