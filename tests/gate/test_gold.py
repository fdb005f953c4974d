"""Floors that allow for a judge's errors, and QA floors that need enough items."""

from pathlib import Path

import pytest

from evalgate.qa.checks import run_check
from tests.repos import commit, edit

CONFIG = '[suites.s]\nrun = "run.jsonl"\ngold = "gold.jsonl"\nmin_pass_rate = 0.8\n'
# The judge passes every good output and half of the bad ones.
LENIENT = [(1, 1)] * 260 + [(1, 0), (0, 0)] * 70


def pairs(labels):
    return [{"id": id, "score": score, "gold_score": gold} for id, (score, gold) in enumerate(labels)]


def results(passes, size=1000):
    return [{"id": id, "score": int(id < passes)} for id in range(size)]


@pytest.fixture
def gate(cli, write):
    write("evalgate.toml", CONFIG)
    write("gold.jsonl", pairs(LENIENT))
    write("run.jsonl", results(820))
    return lambda *options: cli("gate", "--format", "json", *options).json


def messages(verdict):
    return " ".join([reason["message"] for reason in verdict["reasons"]] + verdict["notes"])


@pytest.mark.parametrize(("passes", "level"), [(820, "block"), (905, "warn"), (980, "pass")])
def test_a_floor_is_held_against_the_corrected_rate(gate, write, passes, level):
    write("run.jsonl", results(passes))
    verdict = gate()
    # Rogan and Gladen: (rate + specificity - 1) / (sensitivity + specificity - 1).
    assert f"is {(passes / 1000 + 0.5 - 1) / 0.5:.1%} (95% interval" in messages(verdict)
    assert verdict["verdict"] == level


def test_gold_in_the_run_itself_gives_the_figure_of_judge_calibrate(gate, write, cli):
    write("run.jsonl", pairs(LENIENT) + [row | {"id": f"u{row['id']}"} for row in results(490, 600)])
    edit("evalgate.toml", "gold.jsonl", "run.jsonl")
    # Of the 820 that the judge passes, 260 in 330 are good.
    assert f"of 82.0%, corrected by gold labels, is {0.82 * 260 / 330:.1%}" in messages(gate())
    (judge,) = cli("qa", "judge-calibrate", "run.jsonl", "--format", "json").json["against_gold"]
    assert judge["pass_rate"]["corrected"] == pytest.approx(0.82 * 260 / 330)


def test_gold_in_the_run_that_is_no_random_sample_gives_the_lower_estimate(gate, write):
    write("run.jsonl", pairs(LENIENT) + [row | {"id": f"u{row['id']}"} for row in results(270, 600)])
    edit("evalgate.toml", "gold.jsonl", "run.jsonl")
    assert "of 60.0%, corrected by gold labels, is 20.0%" in messages(gate())


def test_crashes_and_unscored_trials_are_not_corrected(gate, write):
    write(
        "run.jsonl",
        [*results(90, 100), *({"id": f"c{n}", "error": "x"} for n in range(50)), *({"id": f"u{n}"} for n in range(50))],
    )
    assert "of 45.0%, corrected by gold labels, is 40.0%" in messages(gate())


def test_a_mean_loses_the_judges_bias(gate, write):
    edit("evalgate.toml", "min_pass_rate", "min_mean")
    write("gold.jsonl", pairs([(0.9, 0.6), (0.5, 0.4)] * 20))
    write("run.jsonl", [{"id": id, "score": 0.85} for id in range(50)])
    assert "of 0.850, corrected by gold labels, is 0.650" in messages(gate())


def test_a_rubric_scores_both_sides_of_the_gold(gate, write):
    edit("evalgate.toml", 'run = "run.jsonl"', 'labels = "labels.jsonl"\nrubric = "rubric.jsonl"')
    write("rubric.jsonl", [{"id": name, "text": f"Names the {name}.", "weight": 1} for name in ("date", "sum")])
    for name, rows in (("gold.jsonl", pairs(LENIENT)), ("labels.jsonl", results(82, 100))):
        met = [row | {"criterion_id": "sum", "score": 1, "gold_score": 1} for row in rows]
        write(name, [row | {"criterion_id": "date"} for row in rows] + met)
    assert "of 82.0%, corrected by gold labels, is 64.0%" in messages(gate())


@pytest.mark.parametrize(
    ("labels", "why"),
    [
        ([(1, 1), (0, 0)] * 5, "only 10 outputs"),
        ([(1, 1)] * 40, "both passes and fails"),
        ([(1, 1), (1, 0)] * 20, "chance"),
    ],
)
def test_gold_that_cannot_correct_meets_no_floor(gate, write, labels, why):
    write("gold.jsonl", pairs(labels))
    write("run.jsonl", results(1000))
    verdict = gate()
    assert verdict["verdict"] == "block"
    assert why in messages(verdict)


@pytest.mark.parametrize("rows", [[{"id": 1, "gold_score": 1}], results(5, 40), pairs([(4, 5)])])
def test_gold_needs_both_labels_from_0_to_1(gate, write, cli, rows):
    write("gold.jsonl", rows)
    result = cli("gate")
    assert result.code == 2
    assert "gold.jsonl" in result.err


@pytest.mark.parametrize("change", ["remove", "delete", "point elsewhere", "rewrite"])
def test_escaping_the_gold_is_a_change_to_the_gate(gate, write, cli, change):
    write("run.jsonl", results(980))
    base = commit()
    write("run.jsonl", results(850))
    if change in ("remove", "delete"):
        edit("evalgate.toml", 'gold = "gold.jsonl"\n', "")
    if change == "delete":
        Path("gold.jsonl").unlink()
    if change == "point elsewhere":
        edit("evalgate.toml", "gold.jsonl", "other.jsonl")
    write("gold.jsonl" if change == "rewrite" else "other.jsonl", pairs([(1, 1), (0, 0)] * 500))
    verdict = gate("--base", base, "--evidence", "evidence.json")
    assert verdict["verdict"] == "block"
    assert {"setting-loosened", "passes-by-change"} <= {reason["code"] for reason in verdict["reasons"]}
    again = cli("reproduce", "evidence.json", "--format", "json")
    assert again.code == 20
    assert verdict["fingerprint"] in again.out


def test_the_fingerprint_has_the_gold_but_not_its_order(gate, write):
    first = gate()["fingerprint"]
    write("gold.jsonl", pairs(LENIENT[::-1]))
    assert gate()["fingerprint"] == first
    write("gold.jsonl", pairs(LENIENT[1:]))
    assert gate()["fingerprint"] != first


def test_a_qa_floor_is_not_met_by_a_handful_of_items():
    sheet = [{"id": id, "rater_a": id % 2, "rater_b": id % 2 if id < 4 else None} for id in range(200)]
    assert "rests on 4 items" in run_check("agreement", sheet, min_alpha=0.5).summary
    assert run_check("agreement", sheet, min_alpha=0.5, min_items=4).passed
    one_item_often = [{"id": 1, "score": 1, "gold_score": 1}] * 50
    assert not run_check("judge-calibrate", one_item_often, min_accuracy=0.5).passed


def test_a_qa_check_may_name_a_file_of_gold(gate, write):
    write(
        "evalgate.toml",
        '[qa.j]\ncheck = "judge-calibrate"\ninput = "run.jsonl"\ngold = "h.jsonl"\nmin_accuracy = 0.9\n',
    )
    write("h.jsonl", results(500))
    assert gate()["qa"]["j"]["observed"] == 0.68
