"""Saved verdicts of LLM judges: their stability, and their errors against human gold."""

import math
from itertools import combinations
from typing import Any, ClassVar

import msgspec
import numpy as np

from evalgate.errors import EvalgateError, suggest
from evalgate.files.names import field_name
from evalgate.files.source import Input, Source
from evalgate.files.struct_rows import Id, read_rows
from evalgate.qa.classes import to_classes
from evalgate.qa.figures import Figures, number
from evalgate.qa.gold import DEFAULT_PROMPT, Design, GoldComparison, Verdicts, compare_with_gold
from evalgate.qa.labels import (
    CRITERION_NAMES,
    DEFAULT_CRITERION,
    GOLD_NAMES,
    ITEM_NAMES,
    SCORE_NAMES,
    Labels,
    Scale,
    aliases,
)
from evalgate.stats.agreement import distance_sums
from evalgate.stats.groups import Array, extremes, firsts, group_by, means, ratio, split, sums
from evalgate.text import quote

GOLD_SAMPLES = ("random", "by-class")
MAX_PAIRED_JUDGES = 100


class _Verdict(msgspec.Struct, gc=False, kw_only=True):
    ALIASES: ClassVar[dict[str, str]] = aliases(
        item_id=ITEM_NAMES,
        criterion_id=CRITERION_NAMES,
        judge_id="judge judge_model grader reviewer_id",
        score=f"judge_score judge_label {SCORE_NAMES} passed",
        gold_score=GOLD_NAMES,
    )

    criterion_id: Id = DEFAULT_CRITERION
    judge_id: Id = "judge"
    prompt_version: Id = DEFAULT_PROMPT
    item_id: Id
    order: Id | None = None
    score: Any = None
    gold_score: Any = None


class JudgeCalibration(Figures):
    item_count: int
    judge_count: int
    pairwise_agreement: dict[str, float | None]
    per_criterion_disagreement: dict[str, float | None] = msgspec.field(default_factory=dict)
    variance_by_judge: dict[str, float | None] = msgspec.field(default_factory=dict)
    prompt_sensitivity: dict[str, float | None] = msgspec.field(default_factory=dict)
    unstable_criteria: list[str] = msgspec.field(default_factory=list)
    against_gold: list[GoldComparison] = msgspec.field(default_factory=list)
    limitations: list[str] = msgspec.field(default_factory=list)


def judge_calibrate(
    given: Input, *, pass_threshold: float | None = None, gold_sample: str | None = None
) -> JudgeCalibration:
    """`gold_sample` says how the items with gold were chosen: `random` or `by-class`."""
    if gold_sample not in (None, *GOLD_SAMPLES):
        raise EvalgateError(f"a gold sample cannot be {quote(gold_sample)}", suggest(str(gold_sample), GOLD_SAMPLES))
    source = Source.of(given)
    labels = Labels(source, read_rows(source, _Verdict))
    (scores, gold), scales = labels.scores("score", "gold_score")
    criteria, judges, prompts, items = (
        labels[name] for name in ("criterion_id", "judge_id", "prompt_version", "item_id")
    )
    units = group_by(criteria.codes, items.codes)
    gold = _shared_gold(labels, units, gold)
    spelt = [name and field_name(name) for name in labels["order"].names]
    order_names = sorted(set(spelt), key=str)
    orders = np.array([order_names.index(name) for name in spelt])[labels["order"].codes]

    result = JudgeCalibration(len(items.names), len(judges.names), {})
    scored = np.flatnonzero(~np.isnan(scores))
    _pairwise(result, labels, scored, units[scored], group_by(units, prompts.codes, orders)[scored], scores[scored])
    numeric = scored[np.array([not scale.labels for scale in scales])[criteria.codes[scored]]]
    result.variance_by_judge = dict.fromkeys(judges.names)
    for code, rows in split(judges.codes[numeric]):
        if len(rows) > 1:
            result.variance_by_judge[judges.names[code]] = number(scores[numeric[rows]].std())

    for code, rows in split(criteria.codes):
        name, own = criteria.names[code], rows[~np.isnan(scores[rows])]
        _stability(result, name, scales[code], scores[own], units[own], judges.codes[own], prompts.codes[own])
        for _, part in split(group_by(judges.codes[rows], prompts.codes[rows])):
            own = rows[part]
            classes, called, true = to_classes(scores[own], gold[own], scales[code], pass_threshold)
            verdicts = Verdicts(items.codes[own], orders[own], scores[own], gold[own], called, true)
            design = Design(scales[code], classes, order_names, gold_sample)
            result.against_gold.append(compare_with_gold(judges.of(own[0]), prompts.of(own[0]), name, verdicts, design))

    for field, reason in (
        ("pairwise_agreement", "the two judges scored no item in common"),
        ("per_criterion_disagreement", "no item has two verdicts under one prompt"),
        ("variance_by_judge", "the judge gave fewer than two numeric scores"),
        ("prompt_sensitivity", "no judge gave an item numeric scores under two prompts"),
    ):
        if None in getattr(result, field).values():
            result.lacks(reason, field)
    if np.isnan(gold).all():
        result.limitations.append("No row has a `gold_score`, so this shows how stable the judges are, not how right.")
    return result


def _shared_gold(labels: Labels, units: Array, gold: Array) -> Array:
    """An item's gold needs to stand on only one of its rows."""
    low, high = extremes(units, gold)
    if (torn := np.flatnonzero((low < high)[units] & (gold == high[units]))).size:
        row = torn[labels.lines[torn].argmin()]
        cause = f"{quote(labels['item_id'].of(row))} has two different gold labels"
        remedy = "Keep one. In a swapped order, number the outputs as in the original"
        raise labels.source.error(cause, remedy, int(labels.lines[row]))
    return np.asarray(low[units])


def _pairwise(result: JudgeCalibration, labels: Labels, rows: Array, units: Array, alike: Array, scores: Array) -> None:
    """Verdicts are compared under the same prompt and order or, for judges that share none, on the same item."""
    judges = labels["judge_id"]
    if len(judges.names) > MAX_PAIRED_JUDGES:
        result.lacks(f"pairs are listed for up to {MAX_PAIRED_JUDGES} judges", "pairwise_agreement")
        return
    keys = alike, group_by(alike, scores), units, group_by(units, scores)
    tallies = {
        code: [np.unique(key[own], return_counts=True) for key in keys] for code, own in split(judges.codes[rows])
    }

    def meetings(a: int, b: int, key: int) -> int:
        if a not in tallies or b not in tallies:
            return 0
        (left, left_counts), (right, right_counts) = tallies[a][key], tallies[b][key]
        _, i, j = np.intersect1d(left, right, assume_unique=True, return_indices=True)
        return int((left_counts[i] * right_counts[j]).sum())

    for a, b in combinations(range(len(judges.names)), 2):
        key = 0 if meetings(a, b, 0) else 2
        share = ratio(meetings(a, b, key + 1), meetings(a, b, key))
        result.pairwise_agreement[f"{judges.names[a]}::{judges.names[b]}"] = number(share)


def _stability(
    result: JudgeCalibration, name: str, scale: Scale, scores: Array, units: Array, judges: Array, prompts: Array
) -> None:
    spread = sensitivity = math.nan
    cells = group_by(units, prompts)
    if (repeated := sums(cells) > 1).any():
        # The standard deviation, in a form that text labels have too.
        apart = sums(cells, distance_sums(scores, cells, "nominal" if scale.labels else "interval"))
        spread = (np.sqrt(apart / 2) / sums(cells))[repeated].mean()
    # Only a judge that saw both prompts can show a prompt's effect, as opposed to its own.
    seen = group_by(units, judges)
    if not scale.labels and (varied := np.less(*extremes(seen, prompts))[seen]).any():
        cells = group_by(cells[varied])
        low, high = extremes(group_by(units[varied][firsts(cells)]), means(cells, scores[varied]))
        sensitivity = (high - low).mean()
    result.per_criterion_disagreement[name], result.prompt_sensitivity[name] = number(spread), number(sensitivity)
    half_step = 0.5 if scale.labels or not len(scores) else max(0.5, np.ptp(scores) / 8)
    if max(number(spread) or 0, number(sensitivity) or 0) >= half_step:
        result.unstable_criteria.append(name)
