"""One judge, with one prompt, on one criterion, against human gold."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from evalgate.qa.classes import Classes
from evalgate.qa.figures import Figures
from evalgate.qa.labels import DEFAULT_CRITERION, Scale
from evalgate.stats import correlation, prevalence
from evalgate.stats.agreement import cohen_kappa, distance_sums
from evalgate.stats.estimate import mean_of
from evalgate.stats.groups import Array, group_by, means, ratio, split, sums
from evalgate.text import quote

DEFAULT_PROMPT = "default"

_MIN_SAMPLE = 10
# A random sample differs from the rest by this many standard errors once in a thousand times.
_NOT_RANDOM = 3.3
_SHOWN_FIRST = dict.fromkeys(("original", "normal", "forward", "ab", "a_b", "12", "1_2"), 0)
_SHOWN_FIRST |= dict.fromkeys(("swapped", "reversed", "reverse", "flipped", "ba", "b_a", "21", "2_1"), 1)
_OUTPUT_NAMES = (("1", "2"), ("a", "b"), ("model_a", "model_b"))
_ACCURACY = ("accuracy", "accuracy_when_scored", "cohen_kappa")
_CORRELATION = ("pearson", "spearman", "kendall_tau_b", "mean_bias", "mae")


class Verdicts(NamedTuple):
    """Scores are NaN where there is none. `called` and `true` are the scores and the gold as classes."""

    items: Array
    orders: Array
    scores: Array
    gold: Array
    called: Array
    true: Array

    def take(self, rows: Array) -> "Verdicts":
        return Verdicts(*(column[rows] for column in self))


class Design(NamedTuple):
    scale: Scale
    classes: Classes
    order_names: list[str | None]
    gold_sample: str | None


class Accuracy(Figures):
    gold_count: int
    null_count: int
    accuracy: float | None = None  # a null verdict is wrong
    accuracy_when_scored: float | None = None
    cohen_kappa: float | None = None


class PassRate(Figures):
    method: str
    judge: float | None = None
    human: float | None = None
    corrected: float | None = None


class Confusion(msgspec.Struct):
    tp: int
    fp: int
    fn: int
    tn: int


class GoldComparison(Accuracy, kw_only=True):
    judge_id: str
    prompt_version: str
    criterion_id: str
    verdict_count: int
    pass_threshold: float | None
    sensitivity: float | None = None
    specificity: float | None = None
    confusion: Confusion | None = None
    recall_by_label: dict[str, float] = msgspec.field(default_factory=dict)
    pearson: float | None = None
    spearman: float | None = None
    kendall_tau_b: float | None = None
    mean_bias: float | None = None
    mae: float | None = None
    by_order: dict[str, Accuracy] = msgspec.field(default_factory=dict)
    position_consistency: float | None = None
    first_position_rate: float | None = None
    pass_rate: PassRate | None = None

    @property
    def name(self) -> str:
        prompt = "" if self.prompt_version == DEFAULT_PROMPT else f" with prompt {quote(self.prompt_version)}"
        criterion = "" if self.criterion_id == DEFAULT_CRITERION else f" on {quote(self.criterion_id)}"
        return quote(self.judge_id) + prompt + criterion


def compare_with_gold(judge: str, prompt: str, criterion: str, verdicts: Verdicts, design: Design) -> GoldComparison:
    found = GoldComparison(
        *_counts(verdicts),
        judge_id=judge,
        prompt_version=prompt,
        criterion_id=criterion,
        verdict_count=len(verdicts.items),
        pass_threshold=design.classes.pass_threshold,
    )
    _accuracy(found, verdicts, design)
    both = verdicts.take(~np.isnan(verdicts.scores + verdicts.gold))
    if design.scale.labels or not len(both.items):
        found.lacks("the labels are text" if len(both.items) else "no verdict has a gold label", *_CORRELATION)
    else:
        constant = "the scores or the gold labels are all the same"
        found.estimate("pearson", correlation.pearson(both.scores, both.gold, both.items), constant)
        found.estimate("spearman", correlation.spearman(both.scores, both.gold, both.items), constant)
        found.put("kendall_tau_b", correlation.kendall_tau_b(both.scores, both.gold), constant)
        found.estimate("mean_bias", mean_of(both.scores - both.gold, both.items), "", -math.inf)
        found.estimate("mae", mean_of(abs(both.scores - both.gold), both.items), "", -math.inf)
    if design.classes.values:
        for label in np.unique(both.true).tolist():
            recall = np.mean(both.called[both.true == label] == label)
            found.recall_by_label[design.scale.show(label)] = round(float(recall), 9)
    if design.classes.values == [0, 1] and not design.scale.labels:
        for name, label, word in (("sensitivity", 1, "pass"), ("specificity", 0, "fail")):
            own = both.take(both.true == label)
            found.estimate(name, mean_of(own.called == label, own.items), f"no gold label is a {word}", 0)
        found.confusion = Confusion(*sums((3 - 2 * both.called - both.true).astype(int), size=4).tolist())
        _pass_rate(found, verdicts, design.gold_sample)
    else:
        reason = "the scores are not pass or fail; `--pass-threshold` makes numbers so"
        found.lacks(reason, "sensitivity", "specificity", "confusion", "pass_rate")
    _position(found, verdicts, design)
    return found


def _counts(verdicts: Verdicts) -> tuple[int, int]:
    return int((~np.isnan(verdicts.gold)).sum()), int(np.isnan(verdicts.scores).sum())


def _accuracy(found: Accuracy, verdicts: Verdicts, design: Design) -> Accuracy:
    labelled = verdicts.take(~np.isnan(verdicts.gold))
    scored = labelled.take(~np.isnan(labelled.scores))
    if not found.gold_count:
        found.lacks("no item has a `gold_score`", *_ACCURACY)
    elif not design.classes.values:
        found.lacks(design.classes.why_none, *_ACCURACY)
    else:
        found.estimate("accuracy", mean_of(labelled.called == labelled.true, labelled.items), "", 0)
        null = "every verdict is null"
        found.estimate("accuracy_when_scored", mean_of(scored.called == scored.true, scored.items), null, 0)
        kappa = cohen_kappa(scored.called, scored.true, group_by(scored.items))
        found.estimate("cohen_kappa", kappa, "every label is the same" if len(scored.items) else null)
    return found


def _pass_rate(found: GoldComparison, verdicts: Verdicts, sample: str | None) -> None:
    items = group_by(verdicts.items)
    judged, gold = means(items, verdicts.called == 1), means(items, verdicts.true)
    known = ~np.isnan(gold)
    if known.all() or known.sum() < _MIN_SAMPLE:
        found.lacks("every item has gold" if known.all() else f"fewer than {_MIN_SAMPLE} items have gold", "pass_rate")
        return
    rate = found.pass_rate = PassRate("rogan-gladen" if sample == "by-class" else "prediction-powered")
    rate.estimate("judge", mean_of(verdicts.called == 1, items), "", 0)
    parts = judged[known], gold[known], judged[~known]
    gap = ratio(parts[0].mean() - parts[2].mean(), math.sqrt(judged.var() * (1 / known.sum() + 1 / (~known).sum())))
    if sample is None and abs(gap) > _NOT_RANDOM:
        reason = "the items with gold do not look like a random sample; say how they were chosen with `--gold-sample`"
        rate.lacks(reason, "human", "corrected")
        return
    if sample == "by-class":
        rate.lacks("the gold sample was drawn by class", "human")
    else:
        rate.estimate("human", mean_of(gold[known], np.flatnonzero(known)), "", 0)
    corrected = (prevalence.rogan_gladen if sample == "by-class" else prevalence.prediction_powered)(*parts)
    value, interval = corrected or (math.nan, None)
    rate.put("corrected", value, "the gold sample lacks a class, or the judge is no better than chance", interval)


def _position(found: GoldComparison, verdicts: Verdicts, design: Design) -> None:
    ordered = verdicts.take(np.array([name is not None for name in design.order_names])[verdicts.orders])
    for code, rows in split(ordered.orders):
        own = ordered.take(rows)
        found.by_order[str(design.order_names[code])] = _accuracy(Accuracy(*_counts(own)), own, design)
    if len(found.by_order) < 2:
        found.lacks("no item was judged in two orders", "position_consistency", "first_position_rate")
        return
    # Pairs of verdicts on one item in different orders. Two nulls are the same answer.
    items, cells = group_by(ordered.items), group_by(ordered.items, ordered.orders)
    answers = group_by(ordered.called)
    pairs = sums(items)[items] - sums(cells)[cells]
    differing = distance_sums(answers, items, "nominal") - distance_sums(answers, cells, "nominal")
    same = mean_of((pairs - differing)[pairs > 0], items[pairs > 0], pairs[pairs > 0])
    found.estimate("position_consistency", same, "no item was judged in two orders", 0)

    shown = {design.scale.show(label): label for label in design.classes.values}
    outputs = next(([shown[name] for name in names] for names in _OUTPUT_NAMES if {*names} <= shown.keys()), [])
    if not outputs or len(shown) > 3 or not found.by_order.keys() <= _SHOWN_FIRST.keys():
        found.lacks(
            "it takes the scores 1 and 2 (or A and B), and the orders original and swapped", "first_position_rate"
        )
        return
    decided = ordered.take(np.isin(ordered.called, outputs))
    first = np.array([outputs[_SHOWN_FIRST.get(name or "", 0)] for name in design.order_names])[decided.orders]
    found.estimate(
        "first_position_rate", mean_of(decided.called == first, decided.items), "no verdict chose an output", 0
    )
