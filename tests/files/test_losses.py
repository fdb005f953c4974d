"""Writers at the same time, writes that stop short, and outputs that would replace what the user made."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from evalgate.files.locks import new_draft
from evalgate.files.source import Source
from evalgate.files.write import write_file
from evalgate.model.baseline import read_baseline
from tests.repos import commit, edit, git, shell

WRITERS = range(4)


def at_once(*commands):
    children = [subprocess.Popen([sys.executable, "-m", "evalgate", *words.split()]) for words in commands]
    assert [child.wait() for child in children] == [0] * len(commands)
    assert [name for name in os.listdir() if name.startswith(".")] == []


def results(count=2000, **fields):
    return [{"id": f"c{number:04}", "score": 1, **fields} for number in range(count)]


def cases_of(path):
    return read_baseline(Source.of(path)).cases


def test_appends_at_once_keep_every_trial(write):
    for writer in WRITERS:
        write(f"{writer}.jsonl", results(output=f"reply {writer}"))
    at_once(*(f"baseline {writer}.jsonl -o base.jsonl --append" for writer in WRITERS))
    assert {case.trials for case in cases_of("base.jsonl").values()} == {"PPPP"}


def test_waivers_and_acceptances_at_once_are_all_kept(write):
    write("run.jsonl", results(4))
    write("evalgate.toml", "# A note\n" * 3000 + '[suites.s]\nrun = "run.jsonl"\n')
    waivers = [f"waive c000{writer} --reason r --owner o --until 2099-01-01" for writer in WRITERS]
    at_once(*waivers, *(f"accept --reason r{writer} --owner o" for writer in WRITERS))
    config = tomllib.loads(Path("evalgate.toml").read_text())
    assert (len(config["waivers"]), len(config["accepted"])) == (4, 4)


def test_ingests_at_once_keep_every_trace(write):
    for writer in WRITERS:
        write(f"{writer}.jsonl", [{"outcome": "failed", "input": f"ask {writer} {number}"} for number in range(500)])
    at_once(*(f"ingest {writer}.jsonl -o traces.jsonl" for writer in WRITERS))
    assert len(Path("traces.jsonl").read_text().splitlines()) == 2000


def test_a_killed_writers_draft_and_lock_are_cleared(cli, write):
    write("run.jsonl", results(1))
    dies = (
        "import os; from evalgate.files.locks import locked; from evalgate.files.write import write_file\n"
        "with locked('base.jsonl'): write_file('base.jsonl', map(os._exit, [9]))"
    )
    assert subprocess.run([sys.executable, "-c", dies]).returncode == 9
    assert len(os.listdir()) == 3
    write(".base.jsonl.mine.tmp", "the user's")
    assert cli("baseline", "run.jsonl", "-o", "base.jsonl").code == 0
    assert sorted(os.listdir()) == [".base.jsonl.mine.tmp", "base.jsonl", "run.jsonl"]


@pytest.mark.skipif(sys.platform == "win32", reason="a draft is in use there only while it is open")
def test_a_live_writers_draft_stays():
    with new_draft(os.path.abspath("out.json")) as draft:
        write_file("out.json", b"{}")
        assert os.path.exists(draft)


@pytest.mark.skipif(sys.platform != "linux", reason="uses ulimit")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("count", [40, 2000])
def test_a_short_write_to_standard_output_is_an_error(write, unbuffered, count):
    write("run.jsonl", results(count))
    line = "ulimit -f 1; evalgate baseline run.jsonl > base.jsonl"
    done = shell("sh", "-c", line, check=False, PYTHONUNBUFFERED=unbuffered)
    assert (done.returncode, done.stdout.count("\n")) == (2, 1)
    assert "the output was cut short" in done.stdout


@pytest.fixture
def baseline(cli, write):
    write("run.jsonl", results(9))
    assert cli("baseline", "run.jsonl", "-o", "base.jsonl").code == 0
    return Path("base.jsonl")


def test_a_baseline_cut_anywhere_is_refused_and_can_be_recorded_again(cli, baseline):
    whole = baseline.read_bytes()
    line_ends = [position + 1 for position, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    for length in [*line_ends, *range(40, len(whole) - 2, 37)]:
        baseline.write_bytes(whole[:length])
        refused = cli("gate", "--run", "run.jsonl", "--baseline", baseline)
        assert refused.code == 2
        assert "was cut short" in refused.err or length not in line_ends
        assert cli("baseline", "run.jsonl", "-o", baseline, "--append").code == 2
        assert cli("baseline", "run.jsonl", "-o", baseline).code == 0
        assert baseline.read_bytes() == whole


def test_a_baseline_can_be_edited_by_hand(baseline):
    lines = baseline.read_text().splitlines()
    del lines[-2]
    baseline.write_text("\r\n".join([*lines, json.dumps({"id": "mine", "trials": "F"}), ""]))
    assert list(cases_of(baseline))[-2:] == ["c0007", "mine"]


def test_changes_to_a_baseline_merge(baseline):
    commit()
    git("checkout", "-qb", "other")
    edit(baseline, '{"id":"c0002","trials":"P"}\n', "")
    commit()
    git("checkout", "-q", "-")
    edit(baseline, '{"end"', '{"id":"last","trials":"P"}\n{"end"')
    commit()
    git("merge", "-q", "--no-edit", "other")
    assert ("c0002" in cases_of(baseline), "last" in cases_of(baseline)) == (False, True)


@pytest.mark.parametrize(
    "command",
    [
        "replay evals/pack.json --call agent:replay -o agent.py",
        "replay evals/pack.json --call agent:replay -o evals/traces.jsonl",
        "replay evals/pack.json --call agent:replay -o evals/baselines/incidents.jsonl",
        "compile evals/traces.jsonl -o evals/incidents.json",
        "compile evals/production.otlp.jsonl -o evals/production.otlp.jsonl",
        "schema config -o evalgate.toml",
        "schema config -o evals/rubric.jsonl",
        "schema config -o evals/runs/labels.jsonl",
        "schema config -o link",
        "schema config -o script",
        "gate --evidence run_evals.py",
        "qa card --dataset-name D --force -o agent.py",
    ],
)
def test_an_output_never_replaces_the_config_a_source_or_code(example, cli, write, command):
    Path("link").symlink_to("agent.py")
    write("script", "#!/bin/sh\n")
    commit()
    refused = cli(*command.split())
    assert (refused.code, git("status", "--short")) == (2, "")
    assert "Write to another file" in refused.err


@pytest.mark.parametrize(
    "command",
    [
        "replay evals/pack.json --call agent:replay -o evals/runs/replay.jsonl",
        "compile evals/traces.jsonl evals/incidents.json -o evals/pack.json",
        "ingest evals/production.otlp.jsonl -o evals/traces.jsonl",
        "baseline evals/runs/replay.jsonl -o evals/baselines/incidents.jsonl",
        "report evals/pack.json -o report.md",
    ],
)
def test_a_command_replaces_its_own_output(example, cli, command):
    assert [cli(*command.split()).code for _ in range(2)] == [0, 0]
