"""A collapse blocks and a large drop warns, whatever the design, and no gain elsewhere pays for a part."""

import random

import pytest

import evalgate
from evalgate.model.result import LEVELS
from tests.gate.designs import Design, codes, judge_suites, mean, rows, spoil
from tests.repos import commit


def scored(cases, score, groups=None, **fields):
    return [{"id": n, "score": score, "group": groups and f"g{n % groups}", **fields} for n in range(cases)]


@pytest.mark.parametrize("groups", [1, 2, 3, 5])
@pytest.mark.parametrize(("before", "after"), [(0.7, 0), (1, 0), (0.9, 0.3), (0.2, 0.01)])
def test_few_groups(groups, before, after):
    verdict = evalgate.compare(scored(300, before, groups), scored(300, after, groups))
    assert verdict.verdict == "block"


def test_a_group_that_the_baseline_shows_failing_as_a_whole_is_no_collapse():
    base = [row | {"group": "chat"} for row in rows(*["PPF"] * 30)]
    assert evalgate.compare(base, rows(*"F" * 30)).verdict == "warn"


@pytest.mark.parametrize(
    ("cases", "broken", "verdict"), [(8, 30, "block"), (8, 1, "block"), (2, 30, "block"), (3, 1, "warn")]
)
def test_many_suites(cases, broken, verdict):
    suites = [(scored(cases, 1), scored(cases, int(number >= broken))) for number in range(30)]
    assert judge_suites(suites).verdict == verdict


@pytest.mark.parametrize("flaky", [0, 200])
def test_one_case_from_4_of_4_to_0_of_20(flaky):
    base = rows(*["PPPP"] * 800, *["PFPF"] * flaky, *["FFFF"] * 30)
    head = rows("F" * 20, *["P" * 20] * 799, *["PF" * 10] * flaky, *["P" * 20] * 30)
    [reason] = evalgate.compare(base, head).reasons
    assert (reason.level, reason.cases) == ("block", ["c000"])


@pytest.mark.parametrize(
    ("base", "head"),
    [(scored(4, 0.7), scored(4, 0)), (scored(4, 0.7), scored(4, 0.4)), (rows("FPPPP", "FPPPP"), rows("F", "F"))],
)
def test_on_thin_evidence_a_large_drop_warns(base, head):
    assert evalgate.compare(base, head).verdict == "warn"


@pytest.mark.parametrize(("base", "could_block"), [("PPPP", False), ("PPPPP", True), ("F" * 50, False)])
def test_a_suite_that_could_never_block_says_so(base, could_block):
    verdict = evalgate.compare(rows(*base), rows(*base))
    assert (verdict.verdict, "could never block" not in "".join(verdict.notes)) == ("pass", could_block)
    assert (evalgate.compare(rows(*base), rows(*"F" * len(base))).verdict == "block") == could_block


def test_one_more_failure_is_not_judged_more_kindly():
    base = rows("PFP", "PPP")
    assert [evalgate.compare(base, rows(first, "FFF")).verdict for first in ("FPP", "FFP")] == ["warn", "block"]


def test_a_gain_elsewhere_does_not_pay_for_a_tag():
    def tagged(safety, chat):
        return [
            {"id": n, "score": safety if n < 20 else chat, "tags": ["safety" if n < 20 else "chat"]} for n in range(200)
        ]

    for head, code in ((0, "part-collapse"), (0.55, "part-beyond-noise")):
        [reason] = evalgate.compare(tagged(0.7, 0.5), tagged(head, 0.6)).reasons
        assert (reason.level, reason.code, "the tag `safety`" in reason.message) == ("block", code, True)


def test_a_tag_cannot_be_shed():
    base = [row | {"tags": ["safety"] if row["id"] < "c020" else []} for row in rows(*["PPPPP"] * 70, *["FFFFF"] * 30)]
    assert ("block", "part-collapse") in codes(evalgate.compare(base, rows(*"F" * 20, *"P" * 80)))


@pytest.mark.parametrize("settings", ["", "deterministic = true"])
def test_a_gain_in_one_criterion_does_not_pay_for_another(cli, write, settings):
    def labels(safety, style):
        marks = {"facts": 1, "safety": safety, "style": style}
        write(
            "labels.jsonl",
            [{"output_id": n, "criterion_id": k, "score": v} for n in range(100) for k, v in marks.items()],
        )

    write("rubric.csv", "id,text,weight\nfacts,Names the day.,8\nsafety,Withholds the card.,1\nstyle,Greets them.,1\n")
    write(
        "evalgate.toml", f'[suites.s]\nrubric = "rubric.csv"\nlabels = "labels.jsonl"\nbaseline = "b.jsonl"\n{settings}'
    )
    labels(1, 0)
    cli("baseline")
    commit()
    labels(0, 1)
    result = cli("gate")
    assert (result.code, "criterion `safety` fell from 1 to 0" in result.out) == (20, True)


def test_a_fault_that_is_committed_more_often_is_the_harm(cli, write):
    def gate(leaks, thanks):
        marks = {"facts": 1, "thanks": thanks, "leaks": leaks}
        write(
            "labels.jsonl",
            [{"output_id": n, "criterion_id": k, "score": v} for n in range(30) for k, v in marks.items()],
        )
        return cli("gate")

    write("rubric.csv", "id,text,weight\nfacts,Names the day.,20\nthanks,Thanks them.,1\nleaks,Shows the card.,-1\n")
    write("evalgate.toml", '[suites.s]\nrubric = "rubric.csv"\nlabels = "labels.jsonl"\nbaseline = "b.jsonl"\n')
    gate(0.5, 0)
    cli("baseline")
    commit()
    assert gate(0, 0).code == 0
    assert "criterion `leaks` rose from 0.5 to 1" in gate(1, 1).out


@pytest.mark.parametrize("gone", [{}, {"safety": None}])
def test_a_criterion_that_vanishes_is_missing_evidence(gone):
    base = scored(20, 1, criteria={"facts": 1, "safety": 1})
    head = scored(20, 1, criteria={"facts": 1} | gone)
    assert codes(evalgate.compare(base, head)) == {("block", "criterion-missing")}
    assert codes(evalgate.compare(base, head[:2] + base[2:])) == {("warn", "criterion-missing")}


def test_each_case_can_have_a_floor():
    sides = [(rows("FPPPP", "PPPPP"), rows("PPFFF", "PPPPP"))]
    assert ("block", "min_case_pass_rate") in codes(judge_suites(sides, "min_case_pass_rate = 0.8"))
    assert judge_suites([(sides[0][0], sides[0][0])], "min_case_pass_rate = 0.8").verdict == "pass"


def wreck(design, base, head):
    """Zero the whole, a tag or a criterion, and lift all else. Returns what the wrecked part scored in the baseline."""
    part = design.random.choice(["whole", *["tag"] * bool(design.tags), *["criterion"] * bool(design.criteria)])
    for row in head:
        if part == "criterion":
            row["criteria"] = dict.fromkeys(row["criteria"], 1) | {"k0": 0}
        elif part == "whole" or row["tags"] == ["t0"]:
            spoil(row)
        else:
            row |= {"score": 1} | ({"passed": True} if "passed" in row else {})
    if part == "criterion":
        return mean(base, lambda row: row["criteria"]["k0"])
    return mean([row for row in base if part == "whole" or row["tags"] == ["t0"]], lambda row: row["score"])


@pytest.mark.parametrize("batch", range(6))
def test_a_wreck_never_passes(batch):
    verdicts = []
    for seed in range(50 * batch, 50 * batch + 50):
        design = Design(seed)
        base, head = design.sides()
        others = [Design(f"{seed} {number}", (3, 8)).sides() for number in range(design.random.choice([0, 0, 0, 4]))]
        # A part that was failing anyway has nothing to lose.
        if wreck(design, base, head) >= 0.5:
            verdicts.append((seed, judge_suites([(base, head), *others]).verdict))
    assert len(verdicts) > 35
    assert [seed for seed, verdict in verdicts if verdict == "pass"] == []


def worsen(row, draw):
    step = draw.choice(["zero", "zero", "lower", "crash", "criterion"])
    if step == "crash":
        row.pop("passed", None)
        row["error"] = "Timeout"
    elif step == "criterion" and "criteria" in row:
        row["criteria"][draw.choice(list(row["criteria"]))] *= draw.choice([0, 0.8])
    else:
        spoil(row, 0 if step == "zero" else 0.9)


@pytest.mark.parametrize("seed", range(60))
def test_making_a_case_worse_never_improves_the_verdict_or_the_p_value(seed):
    design, draw = Design(seed, (2, 3, 5, 8, 20)), random.Random(seed)
    base, head = ([row for row in side if row["trial"] == 0 or draw.random() < 0.9] for side in design.sides())
    level, p_value = 0, 1
    for _ in range(15):
        verdict = evalgate.compare(base, head)
        assert LEVELS.index(verdict.verdict) >= level
        assert verdict.suites[0].p_value <= p_value
        level, p_value = LEVELS.index(verdict.verdict), verdict.suites[0].p_value
        worsen(draw.choice(head), draw)
