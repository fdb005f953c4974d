"""Doubt about single cases: which of them may have broken, and the bet that some have.

The model here only chooses what to rerun and what to stake. Were it wrong, trials would be wasted, and the bets would
be as fair as before.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from evalgate.gate.parts import Part, Sample
from evalgate.gate.reruns.facts import Round
from evalgate.gate.reruns.measures import Measure, known, totals
from evalgate.model.run import Scores
from evalgate.stats.betting import log_payout
from evalgate.stats.rates import Beta


class _Harm(NamedTuple):
    chance_of_passing: float
    share_of_cases: float
    stake: float


_HARMS = (_Harm(0.01, 0.01, 5.0), _Harm(0.33, 0.011, 1.5))
# A case that is worth protecting is like one that has passed so many more trials.
_WORTH = 3
# Harm is likelier to be in any one case of a small suite, and in a case whose mending may be undone.
_SMALL_SUITE, _MOST_WEIGHT, _MENDING_WEIGHT = 50, 5, 3
# The odds of harm that are worth a trial of the change, and then each round on both commits.
_ODDS_TO_SCREEN = 0.05
_ODDS_TO_COMPARE = (0.25, 0.18, 0.6)
# A score or a criterion falls short when it is this far below the baseline, and a case when its passes are.
_SHORTFALL = 0.25
_SURE_ENOUGH = 6
_MOST_STAKED = 0.95
_MOST_LOG = 100


class Count(NamedTuple):
    passes: int = 0
    failures: int = 0

    def plus(self, other: "Count") -> "Count":
        return Count(self.passes + other.passes, self.failures + other.failures)

    @property
    def trials(self) -> int:
        return self.passes + self.failures

    @property
    def rate(self) -> float:
        return self.passes / max(1, self.trials)


_NO_TRIALS = Count()


@dataclass(slots=True)
class Suspect:
    """A case under one measure. Here a trial passes if its value is at least `bar`. `head` has the first run too."""

    id: str
    group: str | None
    measure: Measure
    bar: float
    baseline: Count = _NO_TRIALS
    head: Count = _NO_TRIALS
    fresh_base: Count = _NO_TRIALS
    fresh_head: Count = _NO_TRIALS
    prior: Beta = field(init=False)
    weight: float = 1

    @property
    def odds(self) -> list[float]:
        """Of each harm."""
        return _odds(self.prior, self.weight, self.baseline.plus(self.fresh_base), self.head)

    @property
    def all_odds(self) -> float:
        return sum(self.odds)

    def learn(self, fresh: Round) -> None:
        head = self.count(self.measure.values(fresh.head, self.id))
        self.head, self.fresh_head = self.head.plus(head), self.fresh_head.plus(head)
        self.fresh_base = self.fresh_base.plus(self.count(self.measure.values(fresh.base, self.id)))

    def outcomes(self, values: Scores) -> Scores:
        return [None if value is None else float(value >= self.bar) for value in values]

    def count(self, values: Scores) -> Count:
        outcomes = self.outcomes(values)
        return Count(outcomes.count(1), outcomes.count(0))

    @property
    def fell_on_both(self) -> bool:
        return self.fresh_base.trials > 0 and self.baseline.rate - max(self.fresh_base.rate, self.head.rate) > 0.5

    @property
    def base_does_no_better(self) -> bool:
        return self.fresh_base.trials >= 3 and self.fresh_base.rate - self.head.rate < _SHORTFALL


class Suspects:
    """One bet on all of them, in which an innocent case costs little. `in_doubt` has the likeliest first."""

    def __init__(
        self, parts: Sequence[tuple[Part, Measure]], exempt: Collection[str], mending: Mapping[str, int]
    ) -> None:
        self.bets = 0
        self.all: list[Suspect] = []
        criteria = sum(measure.is_criterion for _, measure in parts)
        for part, measure in parts:
            suspects = [_suspect(sample, measure) for sample in part.samples if sample.id not in exempt]
            suspects = [suspect for suspect in suspects if suspect.bar > 0]
            prior = Beta.fitted([suspect.baseline.plus(suspect.head) for suspect in suspects])
            suite_size = len(parts[0][0].samples)
            weight = min(_MOST_WEIGHT, max(1, _SMALL_SUITE / suite_size))
            if measure.is_criterion:
                weight /= criteria
            for suspect in suspects:
                suspect.prior, suspect.weight = prior, weight
                if suspect.id in mending and measure.name == "pass rate":
                    suspect.baseline, suspect.weight = Count(mending[suspect.id]), max(weight, _MENDING_WEIGHT)
            self.all += suspects
        self._choose()

    def bet(self, fresh: Round) -> float:
        """The logarithm of the payout on the cases that were to be rerun."""
        self.bets += 1
        all_odds = sum(suspect.all_odds for suspect in self.to_rerun)
        clusters = defaultdict(list)
        for suspect in self.to_rerun:
            clusters[suspect.group or (suspect.id,)].append(suspect)
        return sum(_log_payout(members, fresh, all_odds) for members in clusters.values())

    def learn(self, fresh: Round) -> None:
        for suspect in self.all:
            if suspect.id in fresh.head.cases:
                suspect.learn(fresh)
        self._choose()

    def _choose(self) -> None:
        to_compare = _ODDS_TO_COMPARE[min(self.bets, len(_ODDS_TO_COMPARE) - 1)]
        doubtful = []
        for suspect in self.all:
            least = to_compare if suspect.fresh_head.trials else _ODDS_TO_SCREEN
            if suspect.head.failures and suspect.all_odds >= least and not suspect.base_does_no_better:
                doubtful.append(suspect)
        by_case: dict[str, Suspect] = {}
        for suspect in sorted(doubtful, key=lambda suspect: (-suspect.all_odds, suspect.id)):
            by_case.setdefault(suspect.id, suspect)
        self.in_doubt = list(by_case.values())

        # Where very many seem broken, a few are enough to prove it.
        self.to_rerun: list[Suspect] = []
        expected = 0.0
        for suspect in self.in_doubt:
            if expected < _SURE_ENOUGH * 4**self.bets:
                self.to_rerun.append(suspect)
                expected += suspect.all_odds / (1 + suspect.all_odds)


def _log_payout(members: Sequence[Suspect], fresh: Round, odds_of_all: float) -> float:
    """On one case, or on the suspects of one group."""
    base = totals([member.outcomes(member.measure.values(fresh.base, member.id)) for member in members])
    head = totals([member.outcomes(member.measure.values(fresh.head, member.id)) for member in members])
    likeliest = members[0]
    # If any case is harmed then the likeliest is, however unlikely harm was to begin with.
    staked = min(_MOST_STAKED, likeliest.all_odds / min(odds_of_all, 1 + likeliest.all_odds))
    payout = 1 - staked
    for harm, odds in zip(_HARMS, likeliest.odds, strict=True):
        share = staked * odds / likeliest.all_odds
        payout += share * math.exp(min(log_payout(base, head, harm.stake / len(members)), _MOST_LOG))
    return math.log(payout)


def _suspect(sample: Sample, measure: Measure) -> Suspect:
    """A case that has too little to lose gets a bar that it cannot miss."""
    mean = sample.base_mean
    bar = min(max(known(sample.base)) - _SHORTFALL, max(mean - _SHORTFALL, mean / 2), (mean + sample.head_mean) / 2)
    suspect = Suspect(sample.id, sample.group, measure, bar)
    suspect.baseline, suspect.head = suspect.count(sample.base), suspect.count(sample.head)
    return suspect


@lru_cache(maxsize=4096)
def _odds(prior: Beta, weight: float, base: Count, head: Count) -> list[float]:
    """Each harm against one chance of passing on both sides."""
    unchanged = prior.log_chance(*base.plus(head))
    was_good = prior.after(_WORTH, 0).log_chance(*base)
    odds = []
    for harm in _HARMS:
        chance = harm.chance_of_passing
        harmed = head.passes * math.log(chance) + head.failures * math.log1p(-chance)
        odds.append(weight * harm.share_of_cases * math.exp(min(was_good + harmed - unchanged, _MOST_LOG)))
    return odds
