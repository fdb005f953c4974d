"""What is in doubt about a suite, what to rerun next, and what the reruns have shown.

It is a pure function of the first run, the baseline and the rounds, so the evidence is enough to go through it again.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from evalgate.gate.compare import ids
from evalgate.gate.noise import Noise
from evalgate.gate.parts import Part
from evalgate.gate.reruns.facts import Reruns, Round
from evalgate.gate.reruns.hints import spreads
from evalgate.gate.reruns.measures import Measure
from evalgate.gate.reruns.spread import Spread
from evalgate.gate.reruns.strict import StrictCases
from evalgate.gate.reruns.suspects import Suspect, Suspects
from evalgate.stats.betting import Purse

# The trials of a suspect in each round: first of the change alone, and then of both commits.
_SCREENING_TRIALS = 2
_COMPARING_TRIALS = (3, 3, 4, 6, 8)
_MOST_ROUNDS = 14
# Without the base, so many trials of the change make a broken case collapse.
_TRIALS_WITHOUT_BASE = 20
# While a case is this likely to be broken, it is the cheapest way to a verdict.
_LIKELY_ODDS = 3


@dataclass(frozen=True)
class Request:
    """The trials that are wanted of each case, on each commit."""

    head: Mapping[str, int] = field(default_factory=dict)
    base: Mapping[str, int] = field(default_factory=dict)


def _together(requests: Sequence[Request]) -> Request:
    return Request(_most(request.head for request in requests), _most(request.base for request in requests))


def _most(wishes: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """For each case, the most trials that any of them wants."""
    most: dict[str, int] = {}
    for wish in wishes:
        for id, trials in wish.items():
            most[id] = max(trials, most.get(id, 0))
    return most


class Inquiry:
    """`purse` holds the winnings of bets on fresh trials of both commits. Nothing else counts towards a block."""

    def __init__(self, noise: Noise, reruns: Reruns) -> None:
        self.noise, self.comparison = noise, noise.comparison
        self.has_base = reruns.base_problem is None
        self.rounds: list[Round] = []
        self.purse: Purse[Suspects | Spread] = Purse()
        self.strict = StrictCases(self.comparison)
        counts_crashes = bool(self.comparison.unwaived("newly_errored"))
        measured = [(part, Measure.of(part, counts_crashes)) for part in self._measured_parts()]
        self.suspects = Suspects(measured, self.comparison.severities.keys(), self.comparison.mending)
        self.spreads = list(spreads(noise, counts_crashes)) if measured else []
        for fresh in reruns.rounds:
            self.add(fresh)

    def _measured_parts(self) -> list[Part]:
        if self.comparison.suite.deterministic:
            return []
        return [*self.noise.whole, *(part for part in self.noise.parts if part.by == "criterion")]

    @property
    def is_confirmed(self) -> bool:
        """Whether the change is worse than the base beyond noise."""
        return self.purse.log_wealth >= -math.log(self.noise.rate)

    @property
    def has_compared(self) -> bool:
        return any(fresh.base for fresh in self.rounds)

    @property
    def open_spreads(self) -> list[Spread]:
        return [spread for spread in self.spreads if spread.is_open]

    @property
    def is_settled(self) -> bool:
        return self.is_confirmed or bool(self.strict.standing) or next(self._doubts(), None) is None

    def request(self, is_affordable: Callable[[Request], bool]) -> Request | None:
        """The next round: as many of the doubts as can be paid for, the most pressing first."""
        if self.is_settled or len(self.rounds) >= _MOST_ROUNDS:
            return None
        doubts = list(self._doubts())
        if is_affordable(request := _together(doubts)):
            return request
        request = Request()
        for doubt in doubts:
            for size in self._sizes(doubt):
                if is_affordable(more := _together([request, size])):
                    request = more
                    break
        return request if request.head else None

    def _sizes(self, doubt: Request) -> list[Request]:
        """The larger first. One trial each can still say something of many cases, but not of one."""
        if len(doubt.base) <= 1 or self.strict.waiting:
            return [doubt]
        return [doubt, Request(dict.fromkeys(doubt.head, 1), dict.fromkeys(doubt.base, 1))]

    def _doubts(self) -> Iterator[Request]:
        if self.has_base and (asked := self.strict.asked()):
            yield Request(asked, asked)
        for suspect in self.suspects.to_rerun:
            if request := self._about(suspect):
                yield request
        if not self.rounds:
            for id in self._objected_to():
                yield Request({id: _SCREENING_TRIALS})
        for spread in self._spreads_to_rerun():
            yield Request(spread.asked, spread.asked)

    def _objected_to(self) -> list[str]:
        """The cases that a reason would name, unless they are rerun."""
        unwaived = self.comparison.unwaived
        regressed = set(ids(unwaived("regressed"))) - {suspect.id for suspect in self.suspects.in_doubt}
        without_result = {*ids(unwaived("newly_errored")), *ids(unwaived("unscored"))}
        return sorted((regressed | without_result) - set(self.strict.waiting))

    def _about(self, suspect: Suspect) -> Request | None:
        if not self.rounds:
            return Request({suspect.id: _SCREENING_TRIALS})
        if self.has_base:
            trials = {suspect.id: _COMPARING_TRIALS[min(self.suspects.bets, len(_COMPARING_TRIALS) - 1)]}
            return Request(trials, trials)
        lacking = _TRIALS_WITHOUT_BASE - suspect.head.trials
        return Request({suspect.id: min(lacking, 2 * suspect.head.trials)}) if lacking > 0 else None

    def _spreads_to_rerun(self) -> list[Spread]:
        return self.open_spreads if self.has_base and not self._suspects_go_first() else []

    def _suspects_go_first(self) -> bool:
        suspects = self.suspects.to_rerun
        if not self.rounds:
            return bool(suspects)
        return self.suspects.bets < 2 and any(each.all_odds >= _LIKELY_ODDS for each in suspects)

    def add(self, fresh: Round) -> None:
        threshold = self.comparison.suite.pass_threshold
        base = fresh.base.at_threshold(threshold) if fresh.base and self.has_base else None
        fresh = Round.model_construct(head=fresh.head.at_threshold(threshold), base=base)
        if base is not None:
            self._bet(fresh)
        self.strict.learn(fresh)
        self.suspects.learn(fresh)
        self.rounds.append(fresh)
        if base is not None and self.spreads:
            fallen = {each.id for each in self.suspects.all if each.fell_on_both}
            for spread in self.spreads:
                spread.leave_out(fallen)

    def _bet(self, fresh: Round) -> None:
        payouts: dict[Suspects | Spread, float] = {}
        for spread in self._spreads_to_rerun():
            if spread.was_rerun(fresh):
                payouts[spread] = spread.bet(fresh)
        if self.rounds and self.suspects.to_rerun:
            payouts[self.suspects] = self.suspects.bet(fresh)
        self.purse.collect(payouts)

    def fresh_trials(self, id: str) -> tuple[str, str]:
        """A case's letters in all the reruns, of the base and of the change."""
        base = head = ""
        for fresh in self.rounds:
            if fresh.base and id in fresh.base.cases:
                base += fresh.base.cases[id].trials
            if id in fresh.head.cases:
                head += fresh.head.cases[id].trials
        return base, head
