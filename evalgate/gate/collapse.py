"""A collapse: a fall so large that it blocks, however few the groups and however many the suites."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evalgate.gate.compare import TOLERANCE, CaseChange, Comparison, counts_of, scores_are_apart
from evalgate.gate.noise import p_lower
from evalgate.gate.parts import Part, Sample, clusters, trials_of_group
from evalgate.stats.failures import fisher_p_value

# A collapse loses half of the scale, or three quarters of what there was to lose.
_OF_THE_SCALE = 0.5
_OF_THE_BASELINE = 0.75
# With each case counted by itself, it must be rarer than this share of the false-block rate. By default that is 1 in
# 250, which eight cases reach with one trial on each side.
_CASES_SHARE = 0.08
# For one case it is this share, which 4 of 4 against 0 of 20 reaches, and less with very many flaky cases.
_ONE_CASE_SHARE = 0.002
_MANY_FLAKY_CASES = 1000
# One or two groups may well fail together, so a tag or criterion needs more of them, or else much of the suite.
_FEWEST_GROUPS = 5
_MUCH_OF_THE_SUITE = 0.25
# A gain of at least four cases, which now pass three trials in four, is undone when it loses three quarters. Noise so
# seldom does that, that the test beside it can be lenient.
_FEWEST_MENDED, _MENDED, _UNDONE = 4, 0.75, 0.75
_UNDONE_SHARE = 4


def is_deep(before: float, after: float) -> bool:
    drop = before - after
    return drop > TOLERANCE and drop >= min(_OF_THE_SCALE, _OF_THE_BASELINE * before) - TOLERANCE


def fell_deeply(part: Part) -> bool:
    """Groups share their luck, so each is held against the worst of its baseline's trials."""
    if not is_deep(part.before, part.after):
        return False
    worst = 0.0
    for cluster in clusters(part.samples):
        if len(cluster) == 1:
            worst += cluster[0].base_mean
        else:
            worst += min(map(sum, zip(*trials_of_group(cluster, "base"), strict=True)))
    return is_deep(worst / len(part.samples), part.after)


def has_collapsed(part: Part, suite_cases: int, false_block_rate: float) -> bool:
    if not fell_deeply(part):
        return False
    if len(clusters(part.samples)) < _FEWEST_GROUPS and _is_few_groups(part, suite_cases):
        return False
    return p_lower(part.samples, by_group=False) <= false_block_rate * _CASES_SHARE


def suite_has_collapsed(whole: Part, rate: float, false_block_rate: float) -> bool:
    """For so deep a fall, a suite too small for `has_collapsed` may spend all of its `rate` on one question."""
    if not fell_deeply(whole):
        return False
    return has_collapsed(whole, len(whole.samples), false_block_rate) or p_lower(whole.samples) <= rate


def _is_few_groups(part: Part, suite_cases: int) -> bool:
    is_grouped = len(clusters(part.samples)) < len(part.samples)
    return is_grouped and len(part.samples) < _MUCH_OF_THE_SUITE * suite_cases


def undone_gains(whole: Part, gains: Sequence[set[str]], rate: float) -> list[str]:
    """The cases that the default branch mended at one time, if most of them fail again.

    They have too few trials to show in the test of the whole. Had they only been lucky, others that used to fail
    would now pass in their place, which is what the p-value rules out.
    """
    lost = []
    failed_on: set[str] = set()
    for were_failing in gains:
        samples = [sample for sample in whole.samples if sample.id in were_failing]
        passing = [sample for sample in samples if sample.base_mean >= _MENDED and sample.id not in failed_on]
        mended = Part("suite", "", "pass rate", passing)
        is_undone = len(passing) >= _FEWEST_MENDED and mended.drop >= _UNDONE * mended.before
        if is_undone and p_lower(samples) <= _UNDONE_SHARE * rate:
            lost += [sample.id for sample in passing if sample.head_mean < sample.base_mean]
        failed_on |= were_failing
    return sorted(lost)


def all_together(suites: Sequence[Part]) -> Part:
    """Several suites as one, since each may be too small to show a collapse that they share."""
    samples = []
    for suite in suites:
        samples += [replace(sample, group=sample.group and f"{suite.name}/{sample.group}") for sample in suite.samples]
    return Part("suite", "", suites[0].measure, samples)


def collapsed_cases(comparison: Comparison, false_block_rate: float) -> list[CaseChange]:
    """The cases that lost half of the scale, over so many trials that this is no luck."""
    fallen = [change for change in comparison.unwaived("worse") if _lost_half(change)]
    if not fallen:
        return []
    limit = one_case_limit(comparison, false_block_rate)
    return [change for change in fallen if change.id not in comparison.severities and _p_of_case(change) <= limit]


def one_case_limit(comparison: Comparison, false_block_rate: float) -> float:
    flaky = comparison.flaky_in_baseline
    return false_block_rate * _ONE_CASE_SHARE * _MANY_FLAKY_CASES / max(_MANY_FLAKY_CASES, flaky)


def _lost_half(change: CaseChange) -> bool:
    return max(change.drop or 0, change.before.pass_rate - change.after.pass_rate) > _OF_THE_SCALE + TOLERANCE


def _p_of_case(change: CaseChange) -> float:
    if scores_are_apart(change):
        return 1 / math.comb(change.before.scored + change.after.scored, change.after.scored)
    return fisher_p_value(counts_of(change.base.trials, change.head.trials))


def could_block(samples: Sequence[Sample], rate: float, false_block_rate: float) -> bool:
    """Whether a head that scores 0 in every trial would be a collapse."""
    by_group = by_case = 1.0
    for cluster in clusters(samples):
        base, head = trials_of_group(cluster, "base"), trials_of_group(cluster, "head")
        by_group *= _chance_of_all_zero(list(map(sum, zip(*base, strict=True))), len(head[0]))
        by_case *= math.prod(_chance_of_all_zero(values, len(head[0])) for values in base)
        if by_group <= rate or by_case <= false_block_rate * _CASES_SHARE:
            return True
    return False


def _chance_of_all_zero(base: list[float], head_trials: int) -> float:
    return math.comb(base.count(0) + head_trials, head_trials) / math.comb(len(base) + head_trials, head_trials)
