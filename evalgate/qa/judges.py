"""Saved verdicts of LLM judges: their stability, and their errors against human gold."""

import numpy as np

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import Input, Source
from evalgate.qa import stability
from evalgate.qa.gold import compare_with_gold
from evalgate.qa.judge_result import GOLD_SAMPLES, GoldSample, JudgeCalibration
from evalgate.qa.verdicts import VerdictFile, read_verdicts
from evalgate.stats.groups import group_by, split
from evalgate.text import quote

MAX_PAIRED_JUDGES = 100

# For each field with a figure by judge or criterion, why one of those would be null.
_WHY_NULL = {
    "pairwise_agreement": "the two judges scored no item in common",
    "per_criterion_disagreement": "no item has two verdicts under one prompt",
    "variance_by_judge": "the judge gave fewer than two numeric scores",
    "prompt_sensitivity": "no judge gave an item numeric scores under two prompts",
}


def judge_calibrate(
    outputs: Input,
    *,
    gold: Input | None = None,
    pass_threshold: float | None = None,
    gold_sample: GoldSample | None = None,
) -> JudgeCalibration:
    """Compare judges with gold and with each other. `gold` is a file of it; `gold_sample` says how it was chosen."""
    if gold_sample is not None and gold_sample not in GOLD_SAMPLES:
        raise EvalgateError(f"a gold sample cannot be {quote(gold_sample)}", suggest(gold_sample, GOLD_SAMPLES))
    file = read_verdicts(Source.of(outputs), None if gold is None else Source.of(gold))
    verdicts, judge_names = file.verdicts, file.table["judge_id"].names
    scored = verdicts.take(~np.isnan(verdicts.scores))
    result = JudgeCalibration(
        item_count=len(file.table["item_id"].names),
        judge_count=len(judge_names),
        variance_by_judge=stability.spread_by_judge(scored, file.scales, judge_names),
        limitations=file.notes,
    )
    if len(judge_names) > MAX_PAIRED_JUDGES:
        result.mark_undefined(f"pairs are listed for up to {MAX_PAIRED_JUDGES} judges", "pairwise_agreement")
    else:
        result.pairwise_agreement = stability.pairwise_agreement(scored, judge_names)
    _record_stability(result, file)
    for _, rows in split(group_by(verdicts.criteria, verdicts.judges, verdicts.prompts)):
        result.against_gold.append(compare_with_gold(file, verdicts.take(rows), pass_threshold, gold_sample))

    for field, reason in _WHY_NULL.items():
        if None in getattr(result, field).values():
            result.mark_undefined(reason, field)
    if np.isnan(verdicts.gold).all():
        result.limitations.append("No row has a `gold_score`, so this shows how stable the judges are, not how right.")
    return result


def _record_stability(result: JudgeCalibration, file: VerdictFile) -> None:
    for code, rows in split(file.verdicts.criteria):
        name, scale = file.table["criterion_id"].names[code], file.scales[code]
        scored = file.verdicts.take(rows[~np.isnan(file.verdicts.scores[rows])])
        disagreement = stability.disagreement(scored, scale)
        sensitivity = stability.prompt_sensitivity(scored, scale)
        result.per_criterion_disagreement[name] = disagreement
        result.prompt_sensitivity[name] = sensitivity
        if max(disagreement or 0, sensitivity or 0) >= stability.half_step(scored.scores, scale):
            result.unstable_criteria.append(name)
