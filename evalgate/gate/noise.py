"""Is the harm more than the suite's own noise? docs/method.md explains the tests.

Whatever sets a test up (its share of the rate, its weights, its rounding) depends on the baseline and on the numbers
of trials, and never on how the head did. That is why a worse head cannot get a higher p-value.
"""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from evalgate.gate.compare import CaseChange, Comparison, counts_of
from evalgate.gate.parts import Part, Sample, clusters, criterion_parts, subset_parts, trials_of_group, whole_suite
from evalgate.model.run import CRASH, FAIL, PASS, Scores, mean_of
from evalgate.stats.failures import MIDDLE_WEIGHT, Counts, greatest_surprise, harm_scores, harm_term
from evalgate.stats.permutation import Block, p_value_of_higher, terms_of
from evalgate.stats.sums import Term, chance_of_zero_or_more

# How the false-block rate of a suite as a whole is split among the three questions. Where the baseline's scores say
# no more than pass or fail, the question about scores adds little.
_PASS_FAIL_SHARES = {"failures": 0.9, "scores": 0.05, "crashes": 0.05}
_GRADED_SHARES = {"failures": 0.475, "scores": 0.475, "crashes": 0.05}
# What its tags and criteria get between them, if it has any.
_PARTS_SHARE = 0.15

# A score is rounded to one of so many levels. The more trials there are, the fewer levels they need.
_MOST_LEVELS, _FEWEST_LEVELS = 300, 8
_LEVELS_TIMES_ROOT_OF_TRIALS = 3000
# With more trials than this on both sides, a case's failures say enough without being weighted.
_MOST_WEIGHTED_TRIALS = 50
_ROUNDING = 1e-9
_SURVIVAL = {PASS: 1.0, FAIL: 1.0, CRASH: 0.0}


@dataclass
class Noise:
    """The tests of one suite. Each p-value is divided by its share, so that each is held against `rate`."""

    comparison: Comparison
    rate: float

    @cached_property
    def whole(self) -> list[Part]:
        return whole_suite(self.comparison)

    @cached_property
    def parts(self) -> list[Part]:
        return [*subset_parts(self.comparison, self.whole), *criterion_parts(self.comparison)]

    @cached_property
    def p_failures(self) -> float:
        return min(1.0, _p_more_failures(self.comparison.tested, self.whole[0]) / self.share("failures"))

    @cached_property
    def p_scores(self) -> float:
        return min(1.0, p_lower(self.whole[-1].samples) / self.share("scores"))

    @cached_property
    def p_crashes(self) -> float:
        if not self.comparison.of_kind("errored"):
            return 1.0
        return min(1.0, p_lower([_survival(change) for change in self.comparison.tested]) / self.share("crashes"))

    @property
    def p_value(self) -> float:
        return min(self.p_failures, self.p_scores, self.p_crashes)

    def is_clearly_better(self) -> bool:
        """Whether the scores are higher beyond noise, with no fewer passes."""
        return self.whole[0].drop < _ROUNDING and _p_value(self.whole[-1].samples, sign=1) <= self.rate

    def p_of_part(self, part: Part) -> float:
        if part not in self._tested_parts:
            return 1.0
        return min(1.0, p_lower(part.samples) * len(self._tested_parts) / _PARTS_SHARE)

    def share(self, question: str) -> float:
        shares = _GRADED_SHARES if self.comparison.base.graded else _PASS_FAIL_SHARES
        return shares[question] * (1 - _PARTS_SHARE if self._tested_parts else 1)

    @cached_property
    def _tested_parts(self) -> set[Part]:
        """Those with enough trials ever to be beyond noise. Like a criterion, a tag is tested by its scores."""
        by_scores = [part for part in self.parts if part.by == "criterion" or part.measure == self.whole[-1].measure]
        return {part for part in by_scores if _has_deals(part.samples, 1 / (self.rate * _PARTS_SHARE))}


def p_lower(samples: Sequence[Sample], *, by_group: bool = True) -> float:
    """The chance of the head's values being as low as they are, if nothing changed."""
    return _p_value(samples, sign=-1, by_group=by_group)


def _p_value(samples: Sequence[Sample], sign: int, by_group: bool = True) -> float:
    varying = [sample for sample in samples if sample.group or not _is_constant(sample)]
    if sign * sum(_excess(sample) for sample in varying) < _ROUNDING:
        return 1.0
    draws = sum(len(sample.head) for sample in samples)
    levels = max(_FEWEST_LEVELS, min(_MOST_LEVELS, round(_LEVELS_TIMES_ROOT_OF_TRIALS / math.sqrt(draws))))

    def whole_numbers(sample: Sample, values: Scores) -> list[int]:
        # Each case rounds at a point of its own, so that a shift of less than a level still shows in some.
        offset = (zlib.crc32(sample.id.encode()) + 0.5) / 2**32
        return [sign * int(value * levels + offset) for value in values if value is not None]

    together = clusters(varying) if by_group else [[sample] for sample in varying]
    return p_value_of_higher(_block(cluster, whole_numbers) for cluster in together)


def _is_constant(sample: Sample) -> bool:
    """Most cases pass every trial or fail every trial, and so say nothing either way."""
    return sample.base_mean == sample.head_mean and sample.base_mean in (0, 1)


def _excess(sample: Sample) -> float:
    """By how much the head's values add up to more than an average deal would."""
    base_trials = len(sample.base) - sample.base.count(None)
    head_trials = len(sample.head) - sample.head.count(None)
    return (sample.head_mean - sample.base_mean) * base_trials * head_trials / (base_trials + head_trials)


def _block(cluster: Sequence[Sample], whole_numbers: Callable[[Sample, Scores], list[int]]) -> Block:
    """A group's trials move together, so it has one value for each trial: the sum over its cases."""
    if len(cluster) == 1:
        sample = cluster[0]
        return tuple(whole_numbers(sample, sample.base)), tuple(whole_numbers(sample, sample.head))
    sums = []
    for side in ("base", "head"):
        rows = zip(cluster, trials_of_group(cluster, side), strict=True)
        sums.append(tuple(map(sum, zip(*(whole_numbers(sample, values) for sample, values in rows), strict=True))))
    return sums[0], sums[1]


def _has_deals(samples: Sequence[Sample], least: float) -> bool:
    """Whether there are so many ways to deal the trials between the two sides."""
    deals = 1
    for cluster in clusters(samples):
        base_trials = len(trials_of_group(cluster, "base")[0])
        head_trials = len(trials_of_group(cluster, "head")[0])
        deals *= math.comb(base_trials + head_trials, head_trials)
        if deals >= least:
            return True
    return False


def _survival(change: CaseChange) -> Sample:
    """1 for each trial that did not crash."""
    base, head = ([_SURVIVAL.get(outcome) for outcome in case.trials] for case in (change.base, change.head))
    return Sample(change.id, change.base.group, base, head, mean_of(base) or 0, mean_of(head) or 0)


def _p_more_failures(changes: Sequence[CaseChange], passes: Part) -> float:
    """Are there more failures, where one in a case that otherwise passes counts most?"""
    alone = Counter((change.base.trials, change.head.trials) for change in changes if change.base.group is None)
    grouped = {change.id: counts_of(change.base.trials, change.head.trials) for change in changes if change.base.group}
    designs = [counts_of(*outcomes) for outcomes in alone] + list(set(grouped.values()))
    top_surprise = max(greatest_surprise(counts.base_trials, counts.head_trials) for counts in designs)

    terms: Counter[Term] = Counter()
    blocks: list[Block] = []
    for outcomes, copies in alone.items():
        counts = counts_of(*outcomes)
        if counts.head_trials * min(counts.base_trials, counts.head_trials) > _MOST_WEIGHTED_TRIALS**2:
            blocks += [_plain_failures(counts)] * copies
        elif term := _if_varying(harm_term(counts, top_surprise)):
            terms[term] += copies
    for group in clusters(sample for sample in passes.samples if sample.group):
        blocks.append(_group_failures(group, grouped, top_surprise))
    return chance_of_zero_or_more(terms + terms_of(blocks))


def _if_varying(term: Term) -> Term | None:
    return term if any(value for value, _ in term) else None


def _plain_failures(counts: Counts) -> Block:
    base_passes, head_passes = counts.base_trials - counts.base_failures, counts.head_trials - counts.head_failures
    base = (0,) * base_passes + (MIDDLE_WEIGHT,) * counts.base_failures
    return base, (0,) * head_passes + (MIDDLE_WEIGHT,) * counts.head_failures


def _group_failures(group: Sequence[Sample], counts_by_id: dict[str, Counts], top_surprise: float) -> Block:
    """With several new trials, weights within a group could make one more failure look like less harm."""
    has_one_new_trial = len(trials_of_group(group, "head")[0]) == 1

    def weighted_failures(sample: Sample, passes: Scores) -> list[int]:
        counts = counts_by_id[sample.id]
        failures = counts.base_failures + counts.head_failures
        weight = MIDDLE_WEIGHT
        if has_one_new_trial and failures:
            weight = harm_scores(counts.base_trials, 1, failures, top_surprise)[1][0]
        return [round(weight * (1 - passed)) for passed in passes if passed is not None]

    return _block(group, weighted_failures)
