"""`evalgate record`, and the branch that it writes."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evalgate
from tests.repos import commit, edit, git


def statuses(result):
    return [suite["status"] for suite in result.json["suites"]]


def clone(name, *options):
    git("clone", *options, Path("../origin.git").resolve().as_uri(), f"../{name}")
    return Path(f"../{name}")


def test_a_record_is_on_an_orphan_branch_and_holds_no_text(team):
    team.start()
    result = team.merge(failing=[1], model="small-1", input="A private question", expected="A private answer")
    assert (result.code, statuses(result)) == (0, ["recorded"])
    [path] = team.records()
    record = json.loads(git("show", f"evalgate-history:{path}"))
    assert (record["commit"], record["provenance"], record["trials"][:5]) == (
        team.commit,
        {"model": "small-1"},
        "P F P",
    )
    assert git("rev-list", "--count", "evalgate-history") == "1"
    assert not {"reply", "private"} & set(git("log", "-p", "evalgate-history").replace('"', " ").split())
    assert git("for-each-ref", "refs/evalgate") == ""


def test_it_touches_neither_work_tree_nor_index_of_a_shallow_clone(team, write, monkeypatch):
    team.start(records=2)
    team.record("--push")
    team.commit = commit()
    git("push")
    monkeypatch.chdir(clone("shallow", "--depth=1"))
    write("staged.txt", "staged")
    git("add", "staged.txt")
    edit(".gitignore", "out/", "out/\nmore/")
    Path("evalgate.toml").touch()
    team.run()

    def state():
        return [Path(name).read_bytes() for name in (".git/index", ".git/HEAD", ".gitignore")], sorted(Path().iterdir())

    before = state()
    result = team.record("--push")
    assert (result.code, state()) == (0, before)
    assert "there are changes to `.gitignore`, `staged.txt`" in result.json["notes"][0]
    assert len(team.records(cwd="../origin.git")) == 3
    assert git("rev-list", "--count", "HEAD") == "1"


@pytest.mark.parametrize("clones", [10, 1])
def test_ten_writers_at_once_keep_ten_records(team, clones):
    team.start()
    folders = [clone(f"job{number}", "--depth=1") for number in range(clones)]
    jobs = []
    for number in range(10):
        folder = folders[number % clones]
        run = team.write(folder / f"out/{number}.jsonl", team.rows())
        command = [sys.executable, "-m", "evalgate", "record", "--push", "--run", run.resolve()]
        jobs.append(subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
    said = [job.communicate()[0] for job in jobs]
    assert [job.returncode for job in jobs] == [0] * 10, said
    assert len(team.records(cwd="../origin.git")) == 10


def test_records_made_offline_are_published_later_beside_those_of_others(team, monkeypatch):
    team.start(records=1)
    team.record("--push")
    with monkeypatch.context() as patch:
        patch.chdir(clone("other"))
        team.run()
        team.record("--push")
    Path("../origin.git").rename("../away.git")
    team.run()
    assert team.record().code == 0
    assert "could not be pushed" in team.record("--push").err
    Path("../away.git").rename("../origin.git")
    assert team.record("--push").code == 0
    assert len(team.records(cwd="../origin.git")) == 3


@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        ("error: GH013: Repository rule violations found. Commits must have verified signatures", "Exempt the branch"),
        ("Permission to shop/agent.git denied to github-actions[bot].", "contents: write"),
        ("The disk is full", "--push` again"),
    ],
)
def test_a_refused_push_says_why_and_keeps_the_record(team, write, said, remedy):
    team.start(records=1)
    write("../origin.git/hooks/pre-receive", f"#!/bin/sh\necho '{said}'; exit 1\n").chmod(0o755)
    result = team.record("--push")
    assert (result.code, said in result.err, remedy in result.err, len(team.records())) == (2, True, True, 1)


def test_the_same_results_count_once(team):
    team.start(records=1)
    assert statuses(team.record()) == ["repeat"]
    Path("out/run.jsonl").write_text("".join(reversed(Path("out/run.jsonl").read_text().splitlines(keepends=True))))
    assert statuses(team.record()) == ["repeat"]
    team.merge()
    commit()
    assert statuses(team.record()) == ["repeat"]
    assert len(team.records()) == 2


def test_a_fresh_run_may_give_the_same_rows_but_not_the_same_timings(team, write):
    team.start()
    for rows, second in (([{"id": "a", "score": 1}], "recorded"), ([{"id": "a", "score": 1, "latency": 2}], "repeat")):
        for expected in ("recorded", second):
            commit()
            write("out/run.jsonl", rows)
            assert statuses(team.record()) == [expected]


@pytest.mark.parametrize("fields", [{"error": "Timeout", "passed": False}, {"passed": None}, {"cases": []}])
def test_an_outage_is_not_recorded(team, fields):
    team.start(records=1)
    result = team.merge(**fields)
    assert (result.code, statuses(result), len(team.records())) == (20, ["refused"], 1)


def test_a_run_that_lacks_cases_is_recorded_only_with_an_acceptance(team):
    team.start(records=1)
    assert team.merge(cases=range(5)).json["reasons"][0]["code"] == "missing"
    team.accept()
    assert statuses(team.merge(cases=range(5))) == ["recorded"]
    assert team.gate(cases=range(5)).verdict == "pass"


def test_old_logs_that_match_a_glob_are_not_recorded_again(team, write):
    team.start()
    edit("evalgate.toml", "run.jsonl", "*.jsonl")
    commit()
    for day in (1, 2):
        write(f"out/{day}.jsonl", team.rows())
        assert team.record().code == 0
    assert {len(json.loads(git("show", f"evalgate-history:{path}"))["trials"]) for path in team.records()} == {79}
    write("out/3.jsonl", team.rows(cases=range(5)))
    assert team.record().code == 20


@pytest.mark.parametrize("variable", [("GITHUB_EVENT_NAME", "pull_request_target"), ("CI_MERGE_REQUEST_IID", "7")])
def test_a_pull_request_is_never_recorded(team, monkeypatch, variable):
    team.start().run()
    monkeypatch.setenv(*variable)
    assert "never recorded" in team.record().err


def test_results_of_uncommitted_code_are_refused_where_that_is_known(team, write):
    write("agent.py", "")
    team.start('depends_on = ["agent.py"]', records=1)
    write("agent.py", "changed")
    assert "which the commit has otherwise" in team.record().err


def test_a_suite_that_nothing_touched_may_go_without_results(team, write):
    write("agent.py", "")
    team.start('depends_on = ["agent.py"]', records=1)
    shutil.rmtree("out")
    commit()
    assert statuses(team.record()) == ["skipped"]
    write("agent.py", "changed")
    commit()
    assert team.record().code == 2


def test_suites_and_projects_keep_apart_whatever_their_names(team, write, monkeypatch):
    team.start()
    for project, failing in (("a", ()), ("b", range(40))):
        write(f"{project}/evalgate.toml", '[suites."../x y"]\nrun = "../out/run.jsonl"\nhistory = true\n')
        commit()
        team.run(failing)
        assert evalgate.record(config=f"{project}/evalgate.toml").level == "pass"
    rates = [evalgate.trend(config=f"{project}/evalgate.toml").suites[0].points[-1].pass_rate for project in "ab"]
    assert rates == [1, 0]


def hand_edited(record):
    edit(record, "P P P", "F F F")


def cut_short(record):
    record.write_text(record.read_text()[:50])


def renamed(record):
    record.rename(record.with_name("mine.json"))


def moved_in_time(record):
    record.rename(record.with_name("1" + record.name[1:]))


def emptied(record):
    record.write_text("")


def of_a_later_release(record):
    edit(record, "history/v1", "history/v2")


def with_other_cases(record):
    edit(next(record.parents[3].glob("cases/*")), "c00", "c99")


def without_its_cases(record):
    next(record.parents[3].glob("cases/*")).unlink()


@pytest.mark.parametrize(
    "damage",
    [hand_edited, cut_short, renamed, moved_in_time, emptied, of_a_later_release, with_other_cases, without_its_cases],
)
def test_a_damaged_record_is_an_error_and_never_a_pass(team, damage):
    team.start(records=3)
    team.rewrite(lambda folder: damage(max(folder.glob("records/*/*/*"))))
    for command in ("gate", "trend", "record"):
        result = team.cli(command)
        assert (result.code, result.err.startswith("error: evalgate-history:")) == (2, True)


def test_deleted_records_stay_deleted(team, monkeypatch):
    team.start(records=3)
    team.record("--push")
    with monkeypatch.context() as patch:
        patch.chdir(clone("other"))
        team.rewrite(lambda folder: min(folder.glob("records/*/*/*")).unlink())
        git("push", "origin", "evalgate-history")
    team.merge("--push")
    assert len(team.records(cwd="../origin.git")) == 3
    assert len(team.gate().history["records"]) == 3
