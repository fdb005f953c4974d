"""Doubt about harm that is spread over a suite or a part of it, where no one case need stand out."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from evalgate.gate.parts import Part, Sample, clusters
from evalgate.gate.reruns.facts import Round
from evalgate.gate.reruns.measures import Measure, known, totals
from evalgate.stats.betting import log_payout

# Each case loses the same share of what it had; or it loses the more, the more it varies.
Shape = Literal["everywhere", "where it varies"]

# A case's variance is estimated as if it had so many more trials with the part's average variance.
_BORROWED_TRIALS = 4
# A round has the cases that hold this share of the information, and enough trials to show the harm at about this z.
_USEFUL_SHARE = 0.5
_ROUND_Z, _ROUND_GROWTH = 0.65, 1.2
_PLAIN_Z = 5
_FEWEST_CLUSTERS, _MOST_TRIALS = 20, 6
# Doubt ends when fresh trials are e to this power times likelier without the harm, unless they show one at this z.
_CLEARING, _KEPT_Z = 0.12, 1.9
# After a first run that is beyond a mere hint, the power is higher, and only a part of its fall need come again.
_LEAST_Z, _HINT_Z, _MOST_CLEARING = 0.5, 2.8, 3
# A large fall is worse to miss and cheaper to rule out. From the first of these to the second, the power
# rises to the most, and the rounds grow so that few are needed.
_SMALL_DROP, _LARGE_DROP = 0.08, 0.16
_LARGE_SHARE, _LARGE_ROUND_Z = 0.85, 2.8
# The most that a stake may be, times the range of the values that it is on.
_BOLDEST = 2.5
_TINY = 1e-9


@dataclass(slots=True)
class _Cluster:
    """A case, or a group. `values` are those of both sides so far. `effect` is its fall for one unit of harm."""

    ids: list[str]
    first: tuple[list[float], list[float]]
    values: list[float]
    effect: float = 0
    variance: float = 0

    @property
    def weight(self) -> float:
        return self.effect / self.variance

    @property
    def information(self) -> float:
        return self.effect * self.weight


@dataclass
class _Fall:
    """A weighted sum of falls. For one unit of harm it is `expected`, and without any its variance is `variance`."""

    observed: float = 0
    expected: float = 0
    variance: float = 0

    def add(self, cluster: _Cluster, base: Sequence[float], head: Sequence[float]) -> None:
        trials = len(base) * len(head) / (len(base) + len(head))
        self.observed += cluster.weight * (fmean(base) - fmean(head)) * trials
        self.expected += cluster.information * trials
        self.variance += cluster.weight**2 * _squares([*base, *head]) / (len(base) + len(head) - 1) * trials

    @property
    def harm(self) -> float:
        return self.observed / max(self.expected, _TINY)

    @property
    def z(self) -> float:
        return self.observed / math.sqrt(max(self.variance, _TINY))


class Spread:
    """The bet that a part got worse in one shape. `asked` are the trials that it wants next, on each commit."""

    def __init__(self, part: Part, measure: Measure, shape: Shape) -> None:
        self.part, self.measure, self._shape = part, measure, shape
        self._clusters: list[_Cluster] = []
        for members in sorted(clusters(part.samples), key=lambda members: zlib.crc32(members[0].id.encode())):
            base, head = totals([each.base for each in members]), totals([each.head for each in members])
            if base and head:
                self._clusters.append(_Cluster([each.id for each in members], (base, head), base + head))
        self._fresh = _Fall()
        self._rounds = 0
        self._reruns: dict[str, tuple[list[float], list[float]]] = {}
        self._begin()

    def leave_out(self, cases: set[str]) -> None:
        """What is known to have fallen on the base too may be all that the first run hinted at."""
        kept = [cluster for cluster in self._clusters if not cases.issuperset(cluster.ids)]
        if not self._rounds and len(kept) < len(self._clusters):
            self._clusters = kept
            self._begin()

    def _begin(self) -> None:
        self._estimate()
        self._first = _Fall()
        drops = [fmean(cluster.first[0]) - fmean(cluster.first[1]) for cluster in self._clusters]
        drop = sum(drops) / max(1, sum(len(cluster.ids) for cluster in self._clusters))
        self._largeness = min(1, max(0, drop - _SMALL_DROP) / (_LARGE_DROP - _SMALL_DROP))
        for cluster in self._clusters:
            self._first.add(cluster, *cluster.first)
        self._choose()

    @property
    def is_open(self) -> bool:
        first, fresh = self._first, self._fresh
        if first.z < _LEAST_Z:
            return False
        harm = first.harm * min(1 - self._largeness / 4, _HINT_Z / first.z)
        likelihood = harm * fresh.observed - harm**2 * fresh.expected / 2
        clearing = _CLEARING + max(self._largeness * _MOST_CLEARING, (first.z**2 - _HINT_Z**2) / 2)
        return likelihood > -min(clearing, _MOST_CLEARING) or fresh.z >= _KEPT_Z

    @property
    def _likeliest_harm(self) -> float:
        first, fresh = self._first, self._fresh
        return max(_TINY, (first.observed + fresh.observed) / max(_TINY, first.expected + fresh.expected))

    def was_rerun(self, fresh: Round) -> bool:
        """It may have had to wait, while other cases were."""
        return fresh.base is not None and 2 * len(self.asked.keys() & fresh.base.cases.keys()) > len(self.asked)

    def fresh_fall(self) -> Part:
        """The part as the reruns of the two commits have it, in the cases that were rerun."""
        samples = [Sample(id, None, base, head, fmean(base), fmean(head)) for id, (base, head) in self._reruns.items()]
        return replace(self.part, samples=samples)

    def bet(self, fresh: Round) -> float:
        """Learn from a round, and give the logarithm of the payout."""
        harm, payout = self._likeliest_harm, 0.0
        for cluster in self._chosen:
            base = totals([self.measure.values(fresh.base, id) for id in cluster.ids])
            head = totals([self.measure.values(fresh.head, id) for id in cluster.ids])
            if base and head:
                # The limit on the stake does not depend on which side has which value, so the bet stays fair.
                extent = max(*base, *head) - min(*base, *head)
                payout += log_payout(base, head, min(harm * cluster.weight, _BOLDEST / max(extent, _TINY)))
                self._fresh.add(cluster, base, head)
                cluster.values += base + head
                self._note(cluster, fresh)
        self._rounds += 1
        self._estimate()
        self._choose()
        return payout

    def _note(self, cluster: _Cluster, fresh: Round) -> None:
        for id in cluster.ids:
            base, head = self._reruns.setdefault(id, ([], []))
            base += known(self.measure.values(fresh.base, id))
            head += known(self.measure.values(fresh.head, id))

    def _estimate(self) -> None:
        squares = [_squares(cluster.values) for cluster in self._clusters]
        average = sum(squares) / max(1, sum(len(cluster.values) - 1 for cluster in self._clusters))
        for cluster, its_squares in zip(self._clusters, squares, strict=True):
            freedom = len(cluster.values) - 1 + _BORROWED_TRIALS
            cluster.variance = max(_TINY, (its_squares + _BORROWED_TRIALS * average) / freedom)
            cluster.effect = fmean(cluster.values) if self._shape == "everywhere" else cluster.variance

    def _choose(self) -> None:
        """The most informative clusters. Where the harm would be plain in fewer, no more than those."""
        harm = self._likeliest_harm
        share = _USEFUL_SHARE + (_LARGE_SHARE - _USEFUL_SHARE) * self._largeness
        useful = share * sum(cluster.information for cluster in self._clusters)
        information = 0.0
        self._chosen: list[_Cluster] = []
        for cluster in sorted(self._clusters, key=lambda cluster: -cluster.information / len(cluster.ids)):
            is_plain = harm**2 * information / 2 >= _PLAIN_Z**2 and len(self._chosen) >= _FEWEST_CLUSTERS
            if information >= useful or is_plain:
                break
            self._chosen.append(cluster)
            information += cluster.information
        wanted_z = (_ROUND_Z + (_LARGE_ROUND_Z - _ROUND_Z) * self._largeness) * _ROUND_GROWTH**self._rounds
        trials = round(2 * wanted_z**2 / max(_TINY, harm**2 * information))
        self.asked = {id: min(max(trials, 1), _MOST_TRIALS) for cluster in self._chosen for id in cluster.ids}


def _squares(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values)
