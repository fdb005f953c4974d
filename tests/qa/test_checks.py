import random

import pytest

from evalgate.qa.checks import run_check
from tests.qa.test_agreement import noisy, rows
from tests.qa.test_drift import weeks

COMMANDS = ["agreement", "judge-calibrate", "drift", "leakage-check", "sample"]


def test_a_floor_on_alpha_holds_for_every_criterion():
    labels = rows([[1, 1], [2, 2]] * 200, "easy") + rows([[1, 2], [2, 1], [1, 1]], "hard")
    result = run_check("agreement", labels, min_alpha=0.6)
    assert (result.passed, result.threshold) == (False, 0.6)
    assert "`hard`" in result.summary
    assert run_check("agreement", labels[:800], min_alpha=1).passed


def test_a_floor_on_accuracy_holds_for_every_judge():
    verdicts = [
        {"item_id": item, "judge_id": name, "score": int(name == "good" or item > 9), "gold_score": 1}
        for item in range(40)
        for name in ("good", "poor")
    ]
    assert run_check("judge-calibrate", verdicts, min_accuracy=0.75).passed
    result = run_check("judge-calibrate", verdicts, min_accuracy=0.8)
    assert (result.passed, result.observed) == (False, 0.75)
    assert "`poor`" in result.summary


@pytest.mark.parametrize(
    ("check", "labels"),
    [
        ("agreement", rows(noisy([1, 2])) + rows([[1, 1]], "constant")),
        ("judge-calibrate", [{"item_id": 1, "score": 1}]),
        ("drift", weeks(lambda *_: 1, reviewers="a", gold=False)),
    ],
)
def test_an_undefined_statistic_never_passes(check, labels):
    result = run_check(check, labels, min_alpha=-1, min_accuracy=0)
    assert (result.passed, result.observed) == (False, None)
    assert "undefined" in result.summary


def test_drift_and_leakage_name_the_worst():
    assert run_check("drift", weeks(lambda who, week, truth: truth)).passed
    drifted = run_check("drift", weeks(lambda who, week, truth: truth + (who == "c" and week > 7)))
    assert not drifted.passed
    assert drifted.summary.startswith("`c` drifted from batch `week8`")
    items = [{"id": "q", "prompt": "a b c d"}]
    assert run_check("leakage-check", items).passed
    leaked = run_check("leakage-check", items, references=[[{"id": "t", "text": "a b c"}]])
    assert not leaked.passed
    assert "`q` and `t`" in leaked.summary


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("format", ["text", "json", "jsonl", "markdown", "html"])
def test_every_command_writes_every_format(command, format, write, cli):
    labels = weeks(lambda who, week, truth: truth + (who == "<b>" and week > 2), reviewers=["<b>", "x", "y"], count=4)
    result = cli(
        "qa",
        command,
        write("labels.jsonl", [row | {"text": row["batch_id"]} for row in labels[::5] + labels[1::5]]),
        "--format",
        format,
    )
    assert (result.code, result.err) == (0, "")
    assert result.out.endswith("\n")
    assert format != "html" or "<b>" not in result.out


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("command", COMMANDS)
def test_odd_little_files_give_a_result_or_a_message(command, write, cli):
    chance = random.Random(0)
    cells = [
        0,
        1,
        2,
        0.1,
        -3,
        1e40,
        1e-200,
        "yes",
        "No",
        "none",
        "x",
        "",
        None,
        [],
        {"a": 1},
        True,
        "2027-01-01",
        "Jan 2",
    ]
    for _ in range(120):
        scores, names = chance.sample(cells, chance.randint(1, 3)), ["a", "b", 7]
        options = {
            "item_id": names,
            "reviewer_id": names,
            "score": scores,
            "gold_score": [*scores, None],
            "text": cells,
        }
        options |= {"batch_id": chance.sample(cells, 2), "criterion_id": names[:2], "order": ["original", "swapped"]}
        fields = [field for field in options if chance.random() < 0.9]
        labels = [
            {field: chance.choice(options[field]) for field in fields} for _ in range(chance.choice([1, 2, 4, 9]))
        ]
        result = cli("qa", command, write("odd.jsonl", labels))
        assert "nan" not in result.out
        assert result.code == 0 or result.err.startswith("error: odd.jsonl")


def test_a_drift_that_all_share_fails_without_naming_a_reviewer():
    result = run_check("drift", weeks(lambda who, week, truth: truth ^ (who != "gold" and week > 7)))
    assert (result.passed, result.summary) == (False, "The labels drifted from batch `week8` on")


def test_a_pass_says_what_it_rests_on():
    labels = [*weeks(lambda who, week, truth: truth), {"item_id": 1, "reviewer_id": "a", "week": "week11", "score": 1}]
    assert run_check("drift", labels).summary.endswith("the latest batch of `a` has no gold or peer")
    assert (
        "1.000 (95% interval -0." in run_check("agreement", rows([[1, 1], [0, 0]]), min_alpha=0.8, min_items=2).summary
    )


def test_a_pass_names_a_reviewer_whose_change_is_inconclusive():
    chance, severities = random.Random(0), {"a": (0, 1, 3, 2), "b": (0, 1, 0, 1), "c": (1, 0, 0, 0)}

    def label(who, week, truth):
        return truth if who == "gold" else truth + severities[who][week - 1] / 3 + chance.gauss(0, 1)

    labels = weeks(label, count=4, items=200)
    result = run_check("drift", labels)
    assert result.passed
    assert result.summary.startswith("No clear drift in 3 reviewers over 4 batches; a change in `a`")


@pytest.mark.parametrize("command", COMMANDS[:3])
@pytest.mark.parametrize("format", ["text", "json", "html"])
def test_a_reviewers_address_is_hidden(command, format, write, cli):
    reviewers = ["ana@example.com", "bo@example.com", "cy"]
    labels = weeks(lambda who, week, truth: truth + (who == reviewers[0] and week > 2), reviewers, count=4)
    shown = cli("qa", command, write("labels.jsonl", labels), "--format", format).out
    assert "@example.com" not in shown
    assert "[redacted-email-" in shown
