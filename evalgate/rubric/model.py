"""The one rubric model, and the arithmetic that turns per-criterion values into a score."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from math import fsum
from typing import Any

from pydantic import ConfigDict

from evalgate.files.write import digest
from evalgate.validation import Model, Sparse

PLACES = 6


class Level(Sparse):
    """One point of a scale. A level such as `3-4` or `high` only describes the scale, and has no value."""

    model_config = ConfigDict(frozen=True)

    value: float | None
    name: str = ""
    description: str = ""


class Criterion(Sparse):
    """A negative weight marks a fault. A criterion that is another's `parent` is a group, and takes no label."""

    id: str
    text: str
    weight: float = 1.0
    item: str | None = None
    parent: str | None = None
    scoring_type: str | None = None
    low: float = 0.0
    high: float = 1.0
    levels: tuple[Level, ...] = ()
    # Every other field, as written.
    details: dict[str, Any] = {}

    @property
    def key(self) -> str:
        """Its name among all the items of a rubric."""
        return self.id if self.item is None else f"{self.item}/{self.id}"

    @property
    def parent_key(self) -> str | None:
        return self.parent if self.item is None or self.parent is None else f"{self.item}/{self.parent}"

    def normalized(self, score: float) -> float:
        """A label on this criterion's scale, as a value from 0 to 1."""
        return min(max((score - self.low) / (self.high - self.low), 0.0), 1.0)


class Rubric(Model):
    """Criteria in the author's order. Those without an `item` apply to every output."""

    criteria: list[Criterion]

    @cached_property
    def by_key(self) -> dict[str, Criterion]:
        return {criterion.key: criterion for criterion in self.criteria}

    @cached_property
    def leaves(self) -> dict[str, Criterion]:
        """The criteria that take labels."""
        groups = {criterion.parent_key for criterion in self.criteria}
        return {key: criterion for key, criterion in self.by_key.items() if key not in groups}

    @cached_property
    def by_item(self) -> dict[str | None, list[Criterion]]:
        items: dict[str | None, list[Criterion]] = {}
        for criterion in self.leaves.values():
            items.setdefault(criterion.item, []).append(criterion)
        return items

    def scoring_digest(self) -> str:
        """A hash of what `rescore` depends on, whatever the file's format and order."""
        return digest({key: [criterion.parent, criterion.weight] for key, criterion in self.by_key.items()})

    def bare(self) -> "Rubric":
        """Only what `rescore` depends on, without the author's text and free fields."""
        criteria = [
            Criterion(id=criterion.id, text="", weight=criterion.weight, item=criterion.item, parent=criterion.parent)
            for criterion in self.criteria
        ]
        return Rubric(criteria=criteria)

    def rescore(self, values: Mapping[str, float | None]) -> float | None:
        """One output's score from values between 0 and 1. A criterion without a value does not apply."""
        applicable = {key: value for key, value in values.items() if value is not None and key in self.leaves}
        points, possible = self.weigh(applicable)
        return score_of(fsum(points[key] * value for key, value in applicable.items()), possible)

    def weigh(self, applicable: Iterable[str]) -> tuple[dict[str, float], float]:
        """The points that each applicable leaf is worth, and the points possible.

        A group's weight is divided among its applicable members in proportion to their positive weights. A group in
        which none of those applies adds nothing to the points possible, but its faults still cost what they would.
        """
        keys = list(applicable)
        totals = self._applicable_totals(keys)
        return {key: self._points(self.by_key[key], totals) for key in keys}, totals.get(None, 0.0)

    def _applicable_totals(self, leaves: list[str]) -> dict[str | None, float]:
        """For each group, and for the top level under None, the positive weight of the members that apply."""
        weights: defaultdict[str | None, dict[str, float]] = defaultdict(dict)
        for leaf in leaves:
            key: str | None = leaf
            while key is not None and self.by_key[key].weight > 0:
                criterion = self.by_key[key]
                weights[criterion.parent_key][key] = criterion.weight
                key = criterion.parent_key
        return {group: fsum(members.values()) for group, members in weights.items()}

    def _points(self, criterion: Criterion, totals: dict[str | None, float]) -> float:
        group = criterion.parent_key
        if group is None:
            return criterion.weight
        total = totals.get(group) or self._written_totals[group]
        return self._points(self.by_key[group], totals) * criterion.weight / total

    @cached_property
    def _written_totals(self) -> dict[str | None, float]:
        weights = defaultdict(list)
        for criterion in self.criteria:
            weights[criterion.parent_key].append(max(criterion.weight, 0.0))
        return {group: fsum(members) for group, members in weights.items()}


def score_of(points: float, possible: float) -> float | None:
    """Points met over points possible, within 0 to 1. With none possible, only a fault gives a score."""
    if points < 0:
        return 0.0
    return round(min(points / possible, 1.0), PLACES) if possible else None
