"""The parts of a suite that are judged: the whole, and each tag, variant and criterion."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from evalgate.gate.compare import CaseChange, Comparison
from evalgate.model.run import Scores, implied_scores, mean_of
from evalgate.model.variants import VARIANT
from evalgate.text import quote

By = Literal["suite", "tag", "variant", "criterion"]
Measure = Literal["pass rate", "mean score"]


@dataclass(slots=True)
class Sample:
    """One case's value in each trial, with None where it has none. Higher is better."""

    id: str
    group: str | None
    base: Scores
    head: Scores
    base_mean: float
    head_mean: float


@dataclass(eq=False)
class Part:
    """Cases that both sides scored, under one measure. The values of a criterion that is better low are 1 less them."""

    by: By
    name: str
    measure: Measure
    samples: list[Sample]
    lower_is_better: bool = False

    @cached_property
    def before(self) -> float:
        return sum(sample.base_mean for sample in self.samples) / len(self.samples)

    @cached_property
    def after(self) -> float:
        return sum(sample.head_mean for sample in self.samples) / len(self.samples)

    @property
    def drop(self) -> float:
        return self.before - self.after

    def describe_fall(self) -> str:
        """Such as "the pass rate of the tag `refunds` fell from 90% to 10%"."""
        if self.lower_is_better:
            return f"the criterion {quote(self.name)} rose from {1 - self.before:.3g} to {1 - self.after:.3g}"
        subject = {
            "suite": f"the {self.measure}",
            "tag": f"the {self.measure} of the tag {quote(self.name)}",
            "variant": f"the {self.measure} of {quote(self.name)}",
            "criterion": f"the criterion {quote(self.name)}",
        }
        spec = ".0%" if self.measure == "pass rate" else ".3g"
        return f"{subject[self.by]} fell from {self.before:{spec}} to {self.after:{spec}}"


def whole_suite(comparison: Comparison) -> list[Part]:
    """The suite by its pass rate and then, if that says more, by its mean score. Empty if no case can be compared."""
    if not comparison.tested:
        return []
    parts = [Part("suite", comparison.name, "pass rate", [_passes(change) for change in comparison.tested])]
    if comparison.base.graded or comparison.head.graded:
        parts.append(Part("suite", comparison.name, "mean score", [_scores(change) for change in comparison.tested]))
    return parts


def _passes(change: CaseChange) -> Sample:
    base, head = implied_scores(change.base.trials), implied_scores(change.head.trials)
    return Sample(change.id, change.base.group, base, head, change.before.pass_rate, change.after.pass_rate)


def _scores(change: CaseChange) -> Sample:
    base, head = change.base, change.head
    return Sample(change.id, base.group, base.trial_scores, head.trial_scores, change.base_mean, change.head_mean)


def subset_parts(comparison: Comparison, whole: Sequence[Part]) -> list[Part]:
    """Each tag and each variant, under each of the suite's measures."""
    positions = defaultdict(list)
    for position, change in enumerate(comparison.tested):
        if (change.base.tags or change.head.tags or change.base.group) and change.id not in comparison.severities:
            for subset in _subsets(change):
                positions[subset].append(position)
    parts = []
    for by, name in sorted(positions):
        for suite in whole:
            parts.append(Part(by, name, suite.measure, [suite.samples[position] for position in positions[by, name]]))
    return parts


def _subsets(change: CaseChange) -> set[tuple[By, str]]:
    """A case keeps the tags of its baseline, so it cannot shed one."""
    subsets: set[tuple[By, str]] = {("tag", tag) for tag in (*(change.base.tags or ()), *(change.head.tags or ()))}
    if change.base.group and (variant := VARIANT.search(change.id)):
        subsets.add(("variant", variant[1]))
    return subsets


def criterion_parts(comparison: Comparison) -> list[Part]:
    """Each shared criterion, over the cases that have a value for it on both sides."""
    parts = []
    set_aside = {*comparison.waived, *comparison.unsettled}
    for name, changes in comparison.shared_criteria.items():
        lower_is_better = name in comparison.lower_is_better
        samples = []
        for change in changes:
            base = change.base.criterion_values(name, lower_is_better)
            head = change.head.criterion_values(name, lower_is_better)
            base_mean, head_mean = mean_of(base), mean_of(head)
            if base_mean is not None and head_mean is not None and change.id not in set_aside:
                samples.append(Sample(change.id, change.base.group, base, head, base_mean, head_mean))
        if samples:
            parts.append(Part("criterion", name, "mean score", samples, lower_is_better))
    return parts


def clusters(samples: Iterable[Sample]) -> list[list[Sample]]:
    """The cases of each group together, and every other case by itself.

    Groups decide how much a failure counts, so they too come from the base commit.
    """
    alone = []
    groups = defaultdict(list)
    for sample in samples:
        if sample.group is None:
            alone.append([sample])
        else:
            groups[sample.group].append(sample)
    return alone + list(groups.values())


def trials_of_group(group: Sequence[Sample], side: str) -> list[list[float]]:
    """For each case of a group, its value in every trial that any of them has on one side.

    Where a case lacks a trial, its baseline's mean stands in, which counts neither for nor against the head.
    """
    rows = [dict(enumerate(getattr(sample, side))) for sample in group]
    positions = sorted({position for row in rows for position, value in row.items() if value is not None})
    filled = []
    for sample, row in zip(group, rows, strict=True):
        values = [row.get(position) for position in positions]
        filled.append([sample.base_mean if value is None else value for value in values])
    return filled
