import json

import numpy as np
import pytest

from evalgate.errors import EvalgateError
from evalgate.files.records import read_records
from evalgate.files.write import to_json
from evalgate.qa.drift import drift
from evalgate.qa.drift_result import Drift
from tests.benchmarks.qa_drift import SMALL, Design, rates, study


def weeks(label, reviewers="abc", gold=True, count=10, items=20):
    """`label(reviewer, week, truth)` on items whose truth alternates."""
    return [
        {
            "item_id": f"{week}-{item}",
            "reviewer_id": reviewer,
            "batch_id": f"week{week}",
            "score": label(reviewer, week, item % 2),
            "gold_score": label("gold", week, item % 2) if gold else None,
        }
        for week in range(1, count + 1)
        for item in range(items)
        for reviewer in reviewers
    ]


def warned(result):
    return {
        name: (one.began_at, one.to_batch) for name, one in result.reviewer_drift.items() if one.status == "warning"
    }


@pytest.mark.parametrize("gold", [True, False])
@pytest.mark.parametrize("names", [(0, 1), ("Spam", "ham")])
def test_a_collapse_in_the_last_batch_is_pinned_on_one_reviewer(gold, names):
    result = drift(weeks(lambda who, week, truth: names[truth ^ (who == "b" and week == 10)], gold=gold))
    assert warned(result) == {"b": ("week10", "week10")}
    assert result.batch_warnings[0].id == "b"


def test_a_bad_spell_in_the_middle_is_found():
    result = drift(weeks(lambda who, week, truth: 2 + truth + (who == "a" and week in (4, 5))))
    assert warned(result) == {"a": ("week4", "week5")}
    assert result.reviewer_drift["a"].gold_error_delta == result.reviewer_drift["a"].mean_score_delta == 1


def test_getting_better_is_not_drift():
    assert not drift(weeks(lambda who, week, truth: truth + (who == "a" and week < 4))).batch_warnings


def test_two_lone_peers_share_the_warning():
    result = drift(weeks(lambda who, week, truth: truth + (who == "a" and week > 5), reviewers="ab", gold=False))
    assert [*warned(result)] == ["a", "b"]
    assert "only have each other" in result.limitations[0]


def test_a_moving_mean_alone_is_not_tested():
    one = drift(weeks(lambda who, week, truth: week, reviewers="a", gold=False)).reviewer_drift["a"]
    assert (one.status, one.p_value, one.drift_score) == ("inconclusive", None, None)
    assert [batch.mean_score for batch in one.timeline] == [*range(1, 11)]


def test_ids_that_restart_in_each_batch_are_other_items():
    labels = weeks(lambda who, week, truth: truth + week, gold=False)
    assert not drift([row | {"item_id": row["item_id"].partition("-")[2]} for row in labels]).batch_warnings


def test_items_of_one_group_count_as_one():
    labels = weeks(lambda who, week, truth: truth + (who == "a" and week == 10))
    assert not drift([row | {"item_group": row["batch_id"]} for row in labels]).batch_warnings


def test_variation_that_everyone_has_is_not_drift():
    random = np.random.RandomState(0)
    moods = {(who, week): random.randn() for who in ["gold", *"abcde"] for week in range(11)}
    result = drift(weeks(lambda who, week, truth: moods[who, week] + random.randn(), reviewers="abcde", gold=False))
    assert not result.batch_warnings
    assert len(result.tested_reviewers()) == 5


@pytest.mark.parametrize("size", SMALL, ids=str)
@pytest.mark.parametrize("gold", [True, False])
def test_reviewers_who_vary_between_few_batches_are_seldom_warned(size, gold):
    shares = rates(Design(mood=0.3, gold=gold, **size), 200)
    assert shares.any_warning <= 0.06
    assert shares.untested <= 0.05


def test_a_lenient_reviewer_is_usually_found_and_alone():
    shares = rates(Design(change="lenient", gold=True, items=120), 30)
    assert shares.onset_right >= 0.6
    assert shares.others_warned <= 0.1


def test_two_batches_of_one_reviewer_are_inconclusive():
    result = drift(weeks(lambda who, week, truth: truth + (who == "a" and week == 2), reviewers="a", count=2))
    reviewer = result.reviewer_drift["a"]
    assert (reviewer.status, reviewer.p_value, reviewer.gold_error_delta, result.level) == (
        "inconclusive",
        None,
        1,
        "warn",
    )
    assert "too few batches" in reviewer.reason


@pytest.mark.parametrize("gold", [True, False])
def test_two_who_drift_are_both_found(gold):
    onsets = {"a": 4, "b": 8}
    result = drift(weeks(lambda who, week, truth: truth + (week >= onsets.get(who, 99)), "abcdefgh", gold))
    assert warned(result) == {"a": ("week4", "week10"), "b": ("week8", "week10")}


def test_a_drift_on_one_criterion_is_named():
    labels = [
        row | {"criterion_id": "tone"} for row in weeks(lambda who, week, truth: truth + (who == "a" and week > 5))
    ]
    for criterion in ("facts", "length"):
        labels += [row | {"criterion_id": criterion} for row in weeks(lambda who, week, truth: truth)]
    (warning, *_) = drift(labels).batch_warnings
    assert (warning.id, warning.criterion_id, warning.began_at) == ("a", "tone", "week6")


@pytest.mark.parametrize("gold", [True, False])
def test_a_drift_is_found_when_each_item_has_criteria_of_its_own(gold):
    labels = weeks(lambda who, week, truth: truth + (who == "a" and week > 5), gold=gold)
    assert warned(drift([row | {"criterion_id": row["item_id"]} for row in labels])) == {"a": ("week6", "week10")}


def test_a_threshold_hides_small_changes():
    labels = weeks(lambda who, week, truth: truth + (who == "a" and week > 5))
    assert not drift(labels, reviewer_threshold=9, criterion_threshold=9).batch_warnings


@pytest.mark.parametrize("options", [{"rotating": True}, {"scale": "yes/no", "gold": True}])
def test_harder_items_are_seldom_called_drift(options):
    assert rates(Design(harder=True, items=20, **options), 30).any_warning <= 0.1


def test_the_timeline_has_the_reference_means(reference_data):
    path = "agreement/mqm_wmt23_ende.jsonl.gz"
    expected = json.loads((reference_data / "expected.json").read_text())["agreement"][path]["mqm_penalty"]
    result = drift(row for _, row in read_records(reference_data / path) if row["criterion_id"] == "mqm_penalty")
    found = {f"{name}|{at.batch_id}": at for name, one in result.reviewer_drift.items() for at in one.timeline}
    for key, figures in expected["n_and_mean_by_reviewer_and_batch"].items():
        assert [found[key].count, found[key].mean_score] == pytest.approx(figures, abs=1e-6)


def in_batches(names, field="batch_id"):
    return [
        {"item_id": str(name), "reviewer_id": "a", "score": 1, field: name} for name in sorted(names, key=str)[::-1]
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["week2", "Week 9", "week_10"],
        ["1.5", "9", "10"],
        ["v1.9", "v1.10", "v2.0"],
        ["2026-W52", "2027-W01", "2027-W10"],
        ["W52 2026", "W1 2027"],
        ["Q4 2026", "Q1 2027"],
        ["Dec 2026", "January 2027", "Apr 2027"],
        ["12/2026", "01/2027"],
        ["2026-9", "2026-10", "2027-1"],
        ["28/12/2026", "04/01/2027", "01/02/2027"],
        ["12/28/26", "1/4/27", "2/1/27"],
        ["2.1.2027", "1.2.2027"],
        ["9 Feb 2027", "March 1, 2027", "2027-03-08"],
        ["第2批", "第10批"],
        ["batch A", "batch B"],
        ["Q3 26", "Q4 26"],
        ["1", "20", "2026", "40000"],
    ],
)
def test_batches_come_in_their_natural_order(names):
    assert drift(in_batches(names)).batches == names


@pytest.mark.parametrize(
    ("stamps", "batches"),
    [
        (["2027-01-01T23:30:00-05:00", "2027-01-02T09:00:00Z", "2027-01-03 08:00"], ["2027-01-02", "2027-01-03"]),
        (["1/13/2027 9:05 AM", "1/13/2027 1:05 PM"], ["2027-01-13T09", "2027-01-13T13"]),
        ([1798761600, 1798848000000], ["2027-01-01", "2027-01-02"]),
        ([46388, 46389.5], ["2027-01-01", "2027-01-02"]),
    ],
)
def test_timestamps_are_gathered_into_periods(stamps, batches):
    assert drift(in_batches(stamps, "timestamp")).batches == batches


@pytest.mark.parametrize(
    "names",
    [
        ["wk 2", "week 9", "W10"],
        ["Nov", "December", "jan", "Feb"],
        ["Dec-26", "Jan-27"],
        ["Jan 5", "Jan 12", "2nd Feb"],
        ["baseline", "current"],
        ["pilot", "batch 1", "batch 2", "final"],
        ["before", "after"],
        ["round one", "round two", "round three", "round four"],
        ["Q4 26", "Q1 27"],
        ["一", "二", "三"],
        ["apple", "pear"],
    ],
)
def test_batches_that_only_their_meaning_orders_need_timestamps(names):
    labels = in_batches(names)
    with pytest.raises(EvalgateError, match="no clear order"):
        drift(labels)
    dated = [row | {"timestamp": f"2027-01-1{names.index(row['batch_id'])}"} for row in labels]
    assert drift(dated).batches == names


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (in_batches(["01/02/2027", "02/01/2027"]), "whether day or month is first"),
        (in_batches(["a", None]), "a row has no `batch_id`"),
        (in_batches(["2027-01-01", "soon"], "timestamp"), "`timestamp` is `soon`"),
        (in_batches(["a"]), "only one batch"),
    ],
)
def test_an_unclear_order_is_refused(labels, message):
    with pytest.raises(EvalgateError, match=message):
        drift(labels)


def test_row_order_changes_nothing_and_json_reads_back():
    labels = study(np.random.RandomState(0), Design(change="lenient", criteria=2))
    result = drift(labels)
    assert drift(labels[::-1]) == result
    assert Drift.model_validate(json.loads(to_json(result))) == result


def careless(seed, error_rate, gold, items=12, count=4):
    """Five reviewers over some weeks, each wrong with the chance `error_rate(reviewer, week)`."""
    random = np.random.RandomState(seed)

    def label(who, week, truth):
        return truth ^ int(who != "gold" and random.rand() < error_rate(who, week))

    return drift(weeks(label, reviewers="abcde", gold=gold, count=count, items=items))


def test_a_collapse_is_found_among_peers_who_also_err():
    results = [careless(seed, lambda who, week: 1 if (who, week) == ("a", 4) else 0.1, False) for seed in range(20)]
    assert sum("a" in warned(result) for result in results) >= 18


@pytest.mark.parametrize(("count", "statuses"), [(4, {"warning", "inconclusive"}), (12, {"warning"})])
def test_items_that_are_harder_for_all_are_not_pinned_on_a_reviewer(count, statuses):
    def error_rate(_, week):
        return 0.35 if week > count / 2 else 0.05

    results = [careless(seed, error_rate, True, items=30, count=count) for seed in range(20)]
    assert sum(bool(warned(result)) for result in results) <= 2
    assert {result.criterion_instability["__default__"].status for result in results} <= statuses


def test_a_column_named_group_hides_no_drift():
    labels = weeks(lambda who, week, truth: truth + (who == "a" and week == 10))
    assert [*warned(drift([row | {"group": "team 1"} for row in labels]))] == ["a"]


@pytest.mark.parametrize(
    ("items", "story"), [(20, "scores higher against gold in week2."), (2, "too few batches or labels to tell")]
)
def test_a_shift_in_one_batch_is_told(items, story, write, cli):
    labels = weeks(lambda who, week, truth: truth + (who == "a" and week == 2), count=3, items=items)
    assert story in " ".join(cli("qa", "drift", write("labels.jsonl", labels)).out.replace("`", "").split())
