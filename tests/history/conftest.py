import itertools
import json
from pathlib import Path

import pytest

from tests.repos import commit, git

CONFIG = '[suites.main]\nrun = "out/run.jsonl"\nhistory = true\n'


class Team:
    """A repository whose results git ignores, with a bare origin beside it."""

    def __init__(self, cli, write):
        self.cli, self.write, self.runs = cli, write, itertools.count()
        self.cases = 40

    def start(self, settings="", records=0, **results):
        git("init", "--bare", "../origin.git")
        self.write("evalgate.toml", CONFIG + settings)
        self.write(".gitignore", "out/\n")
        commit()
        git("remote", "add", "origin", Path("../origin.git").resolve().as_uri())
        git("push", "-u", "origin", "main")
        for _ in range(records):
            self.merge(**results)
        return self

    def rows(self, failing=(), cases=None, **fields):
        ids = range(self.cases) if cases is None else cases
        run = next(self.runs)
        return [{"id": f"c{id:02}", "passed": id not in failing, "output": f"reply {run}", **fields} for id in ids]

    def run(self, failing=(), cases=None, **fields):
        self.write("out/run.jsonl", self.rows(failing, cases, **fields))

    def merge(self, *flags, **results):
        """A commit on the default branch, recorded. Returns what `record` said."""
        self.commit = commit()
        git("push", "origin", "main")
        self.run(**results)
        return self.record(*flags)

    def record(self, *flags):
        return self.cli("record", "--format", "json", *flags)

    def gate(self, *flags, **results):
        self.run(**results)
        return self.judge(*flags)

    def judge(self, *flags):
        result = self.cli("gate", "--format", "json", *flags)
        assert result.code != 2, result.err
        return Judged(result.json)

    def accept(self, *flags):
        assert self.cli("accept", "--reason", "A cheaper model", "--owner", "platform", *flags).code == 0

    def records(self, ref="evalgate-history", cwd="."):
        return [path for path in git("ls-tree", "-r", "--name-only", ref, cwd=cwd).split() if "records/" in path]

    def rewrite(self, change):
        """Edit the history's branch by hand. `change` is given the folder."""
        git("worktree", "add", "../history", "evalgate-history")
        change(Path("../history"))
        commit("../history")
        git("worktree", "remove", "../history")


class Judged:
    def __init__(self, verdict):
        self.json, self.verdict, self.suite = verdict, verdict["verdict"], verdict["suites"][0]
        self.codes = [reason["code"] for reason in verdict["reasons"]]
        self.notes = " ".join(verdict["notes"])
        self.history = self.suite["history"] or {}

    def __repr__(self):
        return json.dumps([self.verdict, self.json["reasons"], self.notes])


@pytest.fixture
def team(cli, write, monkeypatch):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    return Team(cli, write)
