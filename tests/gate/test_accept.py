"""A weaker gate blocks, and an acceptance lets it through once."""

from pathlib import Path

import pytest

from tests.gate.designs import rows
from tests.repos import change_agent, commit, edit, git

WHY = ("--reason", "The smaller model costs a fifth", "--owner", "platform")
SUITE = '[suites.main]\nrun = "run.jsonl"\nbaseline = "baseline.jsonl"\n'


def codes(result):
    return [reason["code"] for reason in result.json["reasons"]]


@pytest.fixture
def gate(cli):
    return lambda *arguments: cli("gate", "--format", "json", *arguments)


@pytest.fixture
def project(cli, write):
    """On the branch `pr` of a repository whose 100 cases pass."""

    def start(settings=""):
        write("evalgate.toml", SUITE + settings)
        write("run.jsonl", rows(*"P" * 100))
        cli("baseline")
        commit()
        git("checkout", "-b", "pr")

    return start


def failing(cases):
    return rows(*"F" * cases, *"P" * (100 - cases))


def rename_everything(write):
    git("mv", "baseline.jsonl", "b2.jsonl")
    git("mv", "run.jsonl", "r2.jsonl")
    write("evalgate.toml", '[suites.other]\nrun = "r2.jsonl"\nbaseline = "b2.jsonl"\n')


def point_at_old_results(write):
    write("old.jsonl", failing(0))
    edit("evalgate.toml", '"run.jsonl"', '"old.jsonl"')


def add_many_suites(write):
    write("pad.jsonl", failing(0))
    padding = "".join(f'[suites.p{n}]\nrun = "pad.jsonl"\nbaseline = "pad.jsonl"\n' for n in range(20))
    write("evalgate.toml", SUITE + padding)


def map_another_field(write):
    write("run.jsonl", [row | {"always": 1} for row in failing(7)])
    write("evalgate.toml", SUITE + 'map = {score = "always"}\n')


def remove_the_suite(write):
    Path("run.jsonl").unlink()
    write("pad.jsonl", [{"id": "pad", "score": 1}])
    write("evalgate.toml", '[suites.pad]\nrun = "pad.jsonl"\nmin_mean = 0.5\n')


@pytest.mark.parametrize(
    "weaken",
    [
        rename_everything,
        point_at_old_results,
        add_many_suites,
        map_another_field,
        remove_the_suite,
        lambda write: write("evalgate.toml", SUITE + "[gate]\nfalse_block_rate = 0.0001\n"),
        lambda write: write("evalgate.toml", SUITE + "pass_threshold = 0\n[gate]\nfalse_block_rate = 0.001\n"),
    ],
)
def test_what_passes_only_by_a_weaker_gate_blocks_until_it_is_accepted(project, gate, cli, write, weaken):
    project()
    write("run.jsonl", failing(7))
    weaken(write)
    commit()
    result = gate()
    assert (result.code, "passes-by-change" in codes(result)) == (20, True)
    assert cli("accept", "--suite", "main", *WHY).code == 0
    assert (gate().code, codes(gate())[0]) == (10, "accepted")


def test_an_honest_rename_needs_no_acceptance(project, gate, write):
    project()
    rename_everything(write)
    assert (gate().code, codes(gate())) == (10, ["suite-removed"])


def test_a_run_that_is_the_baseline_file_blocks(project, gate, cli):
    project()
    edit("evalgate.toml", '"run.jsonl"', '"baseline.jsonl"')
    cli("accept", *WHY)
    assert (gate().code, "same-file" in codes(gate())) == (20, True)


def test_removing_a_failing_qa_check_blocks(project, gate, write):
    check = '[qa.copies]\ncheck = "leakage-check"\ninput = "items.jsonl"\n'
    write("items.jsonl", [{"id": 1, "prompt": "Where is my order?"}])
    project(check)
    write("items.jsonl", [{"id": number, "prompt": "Where is my order?"} for number in (1, 2)])
    edit("evalgate.toml", check, "")
    assert (gate().code, codes(gate())) == (20, ["check-removed", "passes-by-change"])


def test_one_entry_accepts_a_drop_in_this_change_alone(project, gate, cli, write):
    project()
    Path("run.jsonl").unlink()
    assert cli("accept", *WHY).code == 0
    write("run.jsonl", failing(60))
    commit()
    comment = cli("gate", "--format", "markdown")
    assert (comment.code, comment.out.split("\n\n")[1]) == (10, "### Accepted")
    assert "Record the baseline again" in comment.out

    cli("baseline")
    commit()
    git("branch", "-f", "main")
    assert gate().code == 0
    write("run.jsonl", failing(80))
    assert gate().code == 20
    cli("accept", *WHY)
    assert gate().code == 10


@pytest.mark.parametrize(("broken", "code"), [(8, 10), (9, 20)])
def test_max_drop(project, gate, cli, write, broken, code):
    project()
    write("run.jsonl", failing(broken))
    cli("accept", "--max-drop", "0.08", *WHY)
    assert gate().code == code


@pytest.mark.parametrize(
    ("settings", "head"), [("min_pass_rate = 0.9\n", failing(20)), ("", rows(*"E" * 100)), ("", [])]
)
def test_a_floor_or_an_outage_cannot_be_accepted(project, gate, cli, write, settings, head):
    project(settings)
    write("run.jsonl", head)
    cli("accept", *WHY)
    assert gate().code == 20


def test_an_entry_for_another_suite_does_not_count(project, gate, cli, write):
    project('[suites.other]\nrun = "baseline.jsonl"\nmin_mean = 0.5\n')
    write("run.jsonl", failing(20))
    cli("accept", "--suite", "other", *WHY)
    assert gate().code == 20
    assert "Use `other`" in cli("accept", "--suite", "othr", *WHY).err
    assert cli("accept", "--reason", " ", "--owner", "platform").code == 2


def test_outside_git_no_entry_is_known_to_be_new(gate, cli, write):
    write("evalgate.toml", SUITE)
    write("baseline.jsonl", failing(0))
    write("run.jsonl", failing(20))
    cli("accept", *WHY)
    assert gate().code == 20


def test_a_blocking_pack_case_takes_a_waiver_even_if_it_no_longer_blocks(example, gate, cli):
    change_agent("REFUND_LIMIT = 200", "REFUND_LIMIT = 2000")
    cli("accept", *WHY)
    [blocking] = [reason for reason in gate().json["reasons"] if reason["level"] == "block"]
    assert blocking["code"] == "pack-regressed"
    edit("evalgate.toml", '["critical", "high"]', "[]")
    assert (gate().code, "passes-by-change" in codes(gate())) == (20, True)
    cli("waive", *blocking["cases"], *WHY, "--until", "2099-01-01")
    assert gate().code == 10


def test_the_hook_honours_an_entry_from_earlier_on_the_branch(project, cli, write):
    project()
    cli("accept", *WHY)
    commit()
    write("run.jsonl", failing(20))
    git("add", "-A")
    assert cli("hook", "gate").code == 0


def test_waiving_what_regressed_needs_results(project, cli):
    project()
    Path("run.jsonl").unlink()
    result = cli("waive", "--regressed", *WHY, "--until", "2099-01-01")
    assert (result.code, "no telling what regressed" in result.err) == (2, True)
