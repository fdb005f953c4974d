"""One judge, with one prompt, on one criterion, against human gold."""

import math

import numpy as np

from evalgate.qa.classes import PASS_OR_FAIL, Classes, choose_classes
from evalgate.qa.figures import rounded
from evalgate.qa.judge_result import Accuracy, Confusion, GoldComparison, GoldSample, PassRate
from evalgate.qa.scales import Scale
from evalgate.qa.verdicts import VerdictFile, Verdicts
from evalgate.stats import correlation, prevalence
from evalgate.stats.agreement import cohen_kappa
from evalgate.stats.distances import distance_sums
from evalgate.stats.estimate import Estimate, mean_of
from evalgate.stats.groups import group_by, means, split, sums

_SMALLEST_GOLD_SAMPLE = 10
# For each name of an order, which of the two outputs it shows first.
_SHOWN_FIRST = {
    **dict.fromkeys(("original", "normal", "forward", "ab", "a_b", "12", "1_2"), 0),
    **dict.fromkeys(("swapped", "reversed", "reverse", "flipped", "ba", "b_a", "21", "2_1"), 1),
}
_OUTPUT_NAMES = (("1", "2"), ("a", "b"), ("model_a", "model_b"))
_ACCURACY = ("accuracy", "accuracy_when_scored", "cohen_kappa")
_CORRELATION = ("pearson", "spearman", "kendall_tau_b", "mean_bias", "mae")
_ONE_ORDER = "no item was judged in two orders"


def compare_with_gold(
    file: VerdictFile, verdicts: Verdicts, pass_threshold: float | None, gold_sample: GoldSample | None
) -> GoldComparison:
    scale = file.scales[verdicts.criteria[0]]
    classes = choose_classes(verdicts.scores, verdicts.gold, scale, pass_threshold)
    classified = verdicts._replace(scores=classes.of(verdicts.scores), gold=classes.of(verdicts.gold))
    comparison = GoldComparison(
        **dict(_accuracy(classified, classes)),
        judge_id=file.table["judge_id"].names[verdicts.judges[0]],
        prompt_version=file.table["prompt_version"].names[verdicts.prompts[0]],
        criterion_id=file.table["criterion_id"].names[verdicts.criteria[0]],
        verdict_count=len(verdicts.items),
        gold_item_count=len(np.unique(verdicts.items[~np.isnan(verdicts.gold)])),
        pass_threshold=classes.pass_threshold,
    )
    _record_correlations(comparison, _with_score_and_gold(verdicts), scale)
    if classes.values:
        comparison.recall_by_label = _recall_by_label(_with_score_and_gold(classified), scale)
    if classes.values == PASS_OR_FAIL and not scale.is_text:
        _record_error_rates(comparison, _with_score_and_gold(classified))
        _record_pass_rate(comparison, classified, gold_sample)
    else:
        reason = "the scores are not pass or fail; `--pass-threshold` makes numbers so"
        comparison.mark_undefined(reason, "sensitivity", "specificity", "confusion", "pass_rate")
    _record_position_bias(comparison, classified, classes, scale, file.order_names)
    return comparison


def _with_score_and_gold(verdicts: Verdicts) -> Verdicts:
    return verdicts.take(~np.isnan(verdicts.scores) & ~np.isnan(verdicts.gold))


def _accuracy(classified: Verdicts, classes: Classes) -> Accuracy:
    labelled, scored = classified.take(~np.isnan(classified.gold)), _with_score_and_gold(classified)
    figures = Accuracy(gold_count=len(labelled.items), null_count=int(np.isnan(classified.scores).sum()))
    if not figures.gold_count:
        figures.mark_undefined("no item has a `gold_score`", *_ACCURACY)
    elif not classes.values:
        figures.mark_undefined(classes.why_none, *_ACCURACY)
    else:
        all_null = "every verdict is null"
        figures.record_estimate("accuracy", mean_of(labelled.scores == labelled.gold, labelled.items), low=0)
        when_scored = mean_of(scored.scores == scored.gold, scored.items)
        figures.record_estimate("accuracy_when_scored", when_scored, all_null, low=0)
        kappa = cohen_kappa(scored.scores, scored.gold, group_by(scored.items))
        figures.record_estimate("cohen_kappa", kappa, "every label is the same" if len(scored.items) else all_null)
    return figures


def _record_correlations(comparison: GoldComparison, verdicts: Verdicts, scale: Scale) -> None:
    scores, gold, items = verdicts.scores, verdicts.gold, verdicts.items
    if not len(items):
        comparison.mark_undefined("no verdict has a gold label", *_CORRELATION)
    elif scale.is_text:
        comparison.mark_undefined("the labels are text", *_CORRELATION)
    else:
        constant = "the scores or the gold labels are all the same"
        comparison.record_estimate("pearson", correlation.pearson(scores, gold, items), constant)
        comparison.record_estimate("spearman", correlation.spearman(scores, gold, items), constant)
        comparison.record("kendall_tau_b", correlation.kendall_tau_b(scores, gold), constant)
        comparison.record_estimate("mean_bias", mean_of(scores - gold, items), low=-math.inf)
        comparison.record_estimate("mae", mean_of(abs(scores - gold), items), low=-math.inf)


def _recall_by_label(classified: Verdicts, scale: Scale) -> dict[str, float]:
    recalls = {}
    for label in np.unique(classified.gold).tolist():
        answers = classified.scores[classified.gold == label]
        recalls[scale.show(label)] = rounded(np.mean(answers == label))
    return recalls


def _record_error_rates(comparison: GoldComparison, classified: Verdicts) -> None:
    passes, fails = classified.take(classified.gold == 1), classified.take(classified.gold == 0)
    sensitivity, specificity = mean_of(passes.scores == 1, passes.items), mean_of(fails.scores == 0, fails.items)
    comparison.record_estimate("sensitivity", sensitivity, "no gold label is a pass", low=0)
    comparison.record_estimate("specificity", specificity, "no gold label is a fail", low=0)
    comparison.confusion = Confusion(
        tp=int((passes.scores == 1).sum()),
        fp=int((fails.scores == 1).sum()),
        fn=int((passes.scores == 0).sum()),
        tn=int((fails.scores == 0).sum()),
    )


def _record_pass_rate(comparison: GoldComparison, classified: Verdicts, gold_sample: GoldSample | None) -> None:
    """The true pass rate, where only some items have gold. A null verdict is the judge's fail."""
    items = group_by(classified.items)
    judged, gold = means(items, classified.scores == 1), means(items, classified.gold)
    has_gold = ~np.isnan(gold)
    if has_gold.all():
        comparison.mark_undefined("every item has gold", "pass_rate")
        return
    if has_gold.sum() < _SMALLEST_GOLD_SAMPLE:
        comparison.mark_undefined(f"fewer than {_SMALLEST_GOLD_SAMPLE} items have gold", "pass_rate")
        return

    rate = PassRate(method="rogan-gladen" if gold_sample == "by-class" else "prediction-powered")
    comparison.pass_rate = rate
    rate.record_estimate("judge", mean_of(classified.scores == 1, items), low=0)
    if gold_sample is None and not prevalence.looks_random(judged[has_gold], judged):
        reason = "the items with gold do not look like a random sample; say how they were chosen with `--gold-sample`"
        rate.mark_undefined(reason, "human", "corrected")
        return
    if gold_sample == "by-class":
        rate.mark_undefined("the gold sample was drawn by class", "human")
        corrected = prevalence.rogan_gladen(judged[has_gold], gold[has_gold], judged[~has_gold])
    else:
        rate.record_estimate("human", mean_of(gold[has_gold], np.flatnonzero(has_gold)), low=0)
        corrected = prevalence.prediction_powered(judged[has_gold], gold[has_gold], judged[~has_gold])
    value, interval = corrected or (math.nan, None)
    rate.record("corrected", value, "the gold sample lacks a class, or the judge is no better than chance", interval)


def _record_position_bias(
    comparison: GoldComparison, classified: Verdicts, classes: Classes, scale: Scale, order_names: list[str | None]
) -> None:
    has_order = np.array([name is not None for name in order_names])
    ordered = classified.take(has_order[classified.orders])
    for code, rows in split(ordered.orders):
        comparison.by_order[str(order_names[code])] = _accuracy(ordered.take(rows), classes)
    if len(comparison.by_order) < 2:
        comparison.mark_undefined(_ONE_ORDER, "position_consistency", "first_position_rate")
        return
    comparison.record_estimate("position_consistency", _position_consistency(ordered), _ONE_ORDER, low=0)

    outputs = _compared_outputs(classes, scale)
    if outputs is None or not comparison.by_order.keys() <= _SHOWN_FIRST.keys():
        reason = "it takes the scores 1 and 2 (or A and B), and the orders original and swapped"
        comparison.mark_undefined(reason, "first_position_rate")
        return
    decided = ordered.take(np.isin(ordered.scores, outputs))
    shown_first = np.array([outputs[_SHOWN_FIRST.get(name or "", 0)] for name in order_names])
    chose_first = mean_of(decided.scores == shown_first[decided.orders], decided.items)
    comparison.record_estimate("first_position_rate", chose_first, "no verdict chose an output", low=0)


def _position_consistency(ordered: Verdicts) -> Estimate:
    """The share of equal answers among pairs of verdicts on one item in different orders. Two nulls are equal."""
    items, showings = group_by(ordered.items), group_by(ordered.items, ordered.orders)
    answers = group_by(ordered.scores)
    pairs = sums(items)[items] - sums(showings)[showings]
    differing = distance_sums(answers, items, "nominal") - distance_sums(answers, showings, "nominal")
    is_paired = pairs > 0
    return mean_of((pairs - differing)[is_paired], items[is_paired], pairs[is_paired])


def _compared_outputs(classes: Classes, scale: Scale) -> tuple[float, float] | None:
    """The classes that stand for the first and second of two outputs, if there is at most one other, such as a tie."""
    by_name = {scale.show(value): value for value in classes.values}
    for first, second in _OUTPUT_NAMES:
        if first in by_name and second in by_name and len(by_name) <= 3:
            return by_name[first], by_name[second]
    return None
