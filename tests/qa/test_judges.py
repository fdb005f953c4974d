import json
import random

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.write import to_json
from evalgate.qa.judge_result import JudgeCalibration
from evalgate.qa.judges import judge_calibrate


def rows(pairs, **extra):
    return [{"item_id": item, "score": score, "gold_score": gold, **extra} for item, (score, gold) in enumerate(pairs)]


def only(verdicts, **options):
    (judge,) = judge_calibrate(verdicts, **options).against_gold
    return judge


def reference(folder, path):
    """Each comparison with its expected figures."""
    expected = json.loads((folder / "expected.json").read_text())["judges"][path]
    found = judge_calibrate(folder / path).against_gold
    assert len(found) == len(expected)
    depth = next(iter(expected)).count("|") + 1
    return [(one, expected["|".join([one.judge_id, one.prompt_version, one.criterion_id][:depth])]) for one in found]


@pytest.mark.parametrize("subset", ["natural", "manual"])
def test_llmbar_gives_the_published_figures(reference_data, subset):
    for one, expected in reference(reference_data, f"judges/llmbar/{subset}.jsonl.gz"):
        assert one.accuracy == pytest.approx(float(expected["published"]["correct_average"][:-1]) / 100, abs=1e-6)
        assert one.position_consistency == pytest.approx(expected["same_answer_in_both_orders"], abs=1e-6)
        for order, own in one.by_order.items():
            ours = {"null": own.null_count, "accuracy": own.accuracy, "cohen_kappa_excluding_null": own.cohen_kappa}
            assert ours == pytest.approx(expected[order], abs=1e-6)


def test_hanna_gives_the_reference_correlations(reference_data):
    for one, expected in reference(reference_data, "judges/hanna.jsonl.gz"):
        for name in ("mean_bias", "mae", "pearson", "spearman", "kendall_tau_b"):
            assert getattr(one, name) == pytest.approx(expected[name], abs=1e-6)
        assert "continuous" in one.undefined["accuracy"]


def test_nq301_gives_the_reference_error_rates(reference_data):
    for one, expected in reference(reference_data, "judges/nq301/judges.jsonl.gz"):
        ours = one.confusion.model_dump() | {
            "null": one.null_count,
            "n_scored": one.gold_count - one.null_count,
        }
        ours |= {"accuracy": one.accuracy_when_scored, "tpr": one.sensitivity, "tnr": one.specificity}
        assert ours | {"cohen_kappa": one.cohen_kappa} == pytest.approx(expected, abs=1e-6)


def test_a_null_verdict_is_wrong_and_counted():
    judge = only(rows([("PASS", "yes"), ("fail", "No"), (None, 1), ("pass", 0)]))
    assert (judge.accuracy, judge.null_count, judge.sensitivity, judge.specificity) == (0.5, 1, 1, 0.5)
    assert judge.accuracy_when_scored == pytest.approx(2 / 3)


def test_text_labels_have_a_recall_each():
    judge = only(rows([("Safe", "safe"), ("unsafe", "safe"), ("unsafe", "UNSAFE")]))
    assert judge.recall_by_label == {"safe": 0.5, "unsafe": 1}
    assert judge.pearson is judge.sensitivity is None


def test_scores_become_pass_or_fail():
    assert only(rows([(0.9, 1), (0.8, 1), (0.6, 1), (0.1, 0)])).accuracy == 0.75
    assert only(rows([(5, 4), (4, 3), (1, 2)])).accuracy == 0
    assert only(rows([(5, 4), (4, 3), (1, 2)]), pass_threshold=4).specificity == 0.5
    assert only(rows([(5, 1), (4, 1), (1, 0)]), pass_threshold=4).accuracy == 1


def test_the_bottom_of_a_scale_is_no_pass():
    assert only(rows([(1, 5), (1, 4)]), pass_threshold=4).accuracy == 0


def test_a_third_verdict_leaves_the_others_their_meaning():
    assert only(rows([("Pass.", 1), ("yes", True), ("fail", 0), ("unsure", 0)])).accuracy == 0.75


def test_a_scale_is_not_matched_against_pass_or_fail():
    judge = only(rows([(5, 1), (4, 1), (3, 0), (1, 0)]))
    assert "--pass-threshold" in judge.undefined["accuracy"]
    assert judge.spearman > 0.8


def test_a_judge_that_always_takes_the_first_shown():
    verdicts = rows([(1, 1), (1, 2)] * 10, order="Original") + rows([(2, 1), (2, 2)] * 10, order="swapped")
    judge = only(verdicts)
    assert (judge.accuracy, judge.position_consistency, judge.first_position_rate) == (0.5, 0, 1)


def test_repeats_of_an_item_do_not_narrow_the_interval():
    verdicts = rows([(1, 1), (0, 1), (0, 0)] * 10)
    assert only(verdicts * 5).intervals["accuracy"] == pytest.approx(only(verdicts).intervals["accuracy"])


def test_gold_on_one_judges_rows_serves_all():
    result = judge_calibrate(rows([(1, 1), (0, 0)], judge_id="a") + rows([(1, None), (1, None)], judge_id="b"))
    assert [judge.accuracy for judge in result.against_gold] == [1, 0.5]
    assert result.pairwise_agreement == {"a::b": 0.5}


def test_two_gold_labels_for_an_item_are_refused():
    with pytest.raises(EvalgateError, match="two different gold labels"):
        judge_calibrate(rows([(1, 1)]) + rows([(1, 0)]))


def test_the_pass_rate_is_corrected_for_a_lenient_judge():
    labelled = [(1, 1)] * 30 + [(1, 0)] * 10 + [(0, 0)] * 10
    rate = only(rows(labelled + [(1, None)] * 400 + [(0, None)] * 100)).pass_rate
    assert (rate.method, rate.judge, rate.corrected) == ("prediction-powered", 0.8, 0.6)


def test_a_sample_drawn_by_class_is_not_taken_for_a_random_one():
    verdicts = rows(
        [(1, 1)] * 45 + [(0, 1)] * 5 + [(1, 0)] * 10 + [(0, 0)] * 40 + [(1, None)] * 830 + [(0, None)] * 170
    )
    assert "--gold-sample" in only(verdicts).pass_rate.undefined["corrected"]
    assert only(verdicts, gold_sample="by-class").pass_rate.corrected == pytest.approx(0.9)


def test_prompt_sensitivity_is_not_a_difference_between_judges():
    first = rows([(1, None), (0, None)], judge_id="a", prompt_version="v1")
    apart = judge_calibrate(first + rows([(0, None), (1, None)], judge_id="b", prompt_version="v2"))
    assert (apart.prompt_sensitivity, apart.pairwise_agreement) == ({"__default__": None}, {"a::b": 0})
    same = judge_calibrate(first + rows([(0, None), (0, None)], judge_id="a", prompt_version="v2"))
    assert (same.prompt_sensitivity, same.unstable_criteria) == ({"__default__": 0.5}, ["__default__"])


def test_row_order_changes_nothing_and_json_reads_back():
    chance = random.Random(0)
    gold = chance.choices([0, 1, None], k=60)
    verdicts = [row for judge in "ab" for row in rows([(chance.random(), own) for own in gold], judge_id=judge)]
    result = judge_calibrate(verdicts)
    assert judge_calibrate(verdicts[::-1]) == result
    assert JudgeCalibration.model_validate(json.loads(to_json(result))) == result


@pytest.mark.parametrize(("threshold", "expected"), [(None, [1, None]), (4, [1, 1])])
def test_each_judge_has_its_own_scale(threshold, expected):
    verdicts = rows([(1, 1), (0, 0)], judge_id="binary") + rows([(5, 1), (2, 0)], judge_id="stars")
    assert [one.accuracy for one in judge_calibrate(verdicts, pass_threshold=threshold).against_gold] == expected


@pytest.mark.parametrize(
    ("pairs", "threshold", "reason"),
    [
        ([(1, 5), (2, 4)], 70, "one side"),
        ([(1, 5), (2, 4)], 0.75, "one side"),
        ([(1, "pass"), (2, "pass")], 4, "every gold label is 1"),
    ],
)
def test_a_threshold_off_the_scale_makes_no_judge_right(pairs, threshold, reason):
    judge = only(rows(pairs), pass_threshold=threshold)
    assert judge.accuracy is None
    assert reason in judge.undefined["accuracy"]


@pytest.mark.parametrize(("scores", "threshold"), [((5, 4, 1), 4), ((5, 5, 2), 4), ((0.9, 0.8, 0.1), None)])
def test_numbers_are_compared_with_gold_in_words(scores, threshold):
    assert only(rows(zip(scores, ("pass", "Pass", "fail"), strict=True)), pass_threshold=threshold).accuracy == 1
