"""Results from before the change, `depends_on` and `--suite`."""

import os
import shlex
from pathlib import Path

import pytest

from tests.gate.designs import rows
from tests.repos import commit, edit, git

DEPENDS = 'depends_on = ["agent/**"]\n'


@pytest.fixture
def start(cli, write):
    def begin(settings="", ignored=False, files=("runs/r-1.jsonl",)):
        write("evalgate.toml", f'[suites.main]\nrun = "runs/r-*.jsonl"\nbaseline = "b.jsonl"\n{settings}')
        write(".gitignore", "runs/\n" if ignored else "")
        write("agent/prompt.txt", "Be kind.")
        for shard, name in enumerate(files):
            os.utime(write(name, rows(*"P" * 40)[shard :: len(files)]), (1e9, 1e9))
        assert cli("baseline").code == 0
        write("README.md", "")
        commit()
        git("checkout", "-b", "pr")

    return begin


def judged(cli, *flags):
    result = cli("gate", "--format", "json", *flags)
    assert result.code != 2, result.err
    return result.json["verdict"], [reason["code"] for reason in result.json["reasons"]]


def test_the_bases_own_results_evaluate_nothing(cli, start, write):
    start()
    assert cli("gate").out.startswith("evalgate: pass\n")
    write("agent/prompt.txt", "Be rude.")
    assert cli("gate").out.startswith("evalgate: warn (nothing was evaluated)\n")
    git("add", "-A")
    assert cli("hook", "gate").out.startswith("evalgate: warn (nothing was evaluated)\n")
    write("runs/r-1.jsonl", rows(*"P" * 40, output="new"))
    assert judged(cli) == ("pass", [])


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize("path", ["agent/prompt.txt", "agent/tools/new.py"])
def test_stale_results_block_a_change_to_what_they_depend_on(cli, start, write, ignored, path):
    start(DEPENDS, ignored)
    write(path, "Be rude.")
    assert judged(cli) == ("block", ["stale"])
    write("runs/r-1.jsonl", rows(*"P" * 40, output="new"))
    assert judged(cli) == ("pass", [])


def test_other_line_ends_do_not_make_results_fresh(cli, start, write):
    start(DEPENDS)
    git("config", "core.autocrlf", "true")
    Path("runs/r-1.jsonl").unlink()
    git("checkout", "runs")
    write("agent/prompt.txt", "Be rude.")
    assert judged(cli) == ("block", ["stale"])


def test_a_change_cannot_take_itself_out_of_depends_on(cli, start, write):
    start(DEPENDS)
    write("agent/prompt.txt", "Be rude.")
    edit("evalgate.toml", "agent/**", "README.md")
    assert judged(cli) == ("block", ["setting-loosened", "stale"])


@pytest.mark.parametrize("ignored", [False, True])
def test_an_untouched_suite_is_skipped(cli, start, write, monkeypatch, ignored):
    start(DEPENDS, ignored)
    monkeypatch.setenv("CI", "true")
    if ignored:
        Path("runs/r-1.jsonl").unlink()
    write("README.md", "Hello")
    result = cli("gate")
    assert (result.code, "pass (nothing was evaluated)" in result.out, "was skipped" in result.out) == (0, True, True)
    Path("agent/prompt.txt").unlink()
    assert cli("gate").code == (2 if ignored else 20)


def test_results_that_were_made_are_judged_though_the_suite_is_untouched(cli, start, write):
    start(DEPENDS, ignored=True)
    write("README.md", "Hello")
    write("runs/r-1.jsonl", rows(*"F" * 40))
    assert judged(cli)[0] == "block"


def test_a_pattern_that_matches_nothing_is_an_error(cli, start):
    start('depends_on = ["agnet/**"]\n')
    assert "matches no file" in cli("gate").err


@pytest.mark.parametrize("ignored", [False, True])
def test_an_old_file_never_fills_in_for_a_run_that_died(cli, start, write, ignored):
    start(ignored=ignored)
    write("runs/r-2.jsonl", rows(*"P" * 5))
    assert judged(cli) == ("block", ["missing"])
    write("runs/r-2.jsonl", rows(*"F" * 20, *"P" * 20))
    assert cli("gate", "--format", "json").json["suites"][0]["pass_rate"]["head"] == 0.5


def test_a_shard_that_did_not_run_is_named(cli, start, write):
    start(files=("runs/r-1.jsonl", "runs/r-2.jsonl"))
    write("agent/prompt.txt", "Be rude.")
    write("runs/r-1.jsonl", rows(*"P" * 40, output="new")[::2])
    assert "Some cases were not evaluated: the results in `runs/r-2.jsonl`" in cli("gate").out


def test_one_suite_keeps_its_share_of_the_rate(cli, start, write):
    start()
    edit("evalgate.toml", "[suites.main]", '[suites.other]\nrun = "absent.jsonl"\nhistory = true\n[suites.main]')
    verdict = cli("gate", "--suite", "main", "--format", "json", "--evidence", "e.json").json
    assert (verdict["verdict"], [(suite["name"], suite["false_block_rate"]) for suite in verdict["suites"]]) == (
        "pass",
        [("main", 0.025)],
    )
    assert cli(*shlex.split(verdict["command"])[1:], "--format", "json").json == verdict
    assert cli("reproduce", "e.json").code == cli("reproduce", "e.json", "--here").code == 0
    assert "has no suite `mian`" in cli("gate", "--suite", "mian").err
