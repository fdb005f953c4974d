"""A run: its cases by id, each with its trials. It is the gate's input, the baseline, and the core of the evidence."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from pydantic.json_schema import SkipJsonSchema

from evalgate.validation import Amount, Fraction, Id, Sparse

# A trial's outcome is one letter. A case of a group has `NOT_RUN` where only others of its group had a trial.
PASS, FAIL, CRASH, UNSCORED, NOT_RUN = "PFEU-"
_IMPLIED_SCORES: dict[str, float | None] = {PASS: 1.0, FAIL: 0.0, CRASH: 0.0, UNSCORED: None, NOT_RUN: None}

Scores = Sequence[float | None]
# Turns the values of a trial's criteria into its score.
Formula = Callable[[Mapping[str, float | None]], float | None]


class Texts(NamedTuple):
    """What was asked and answered in a trial, and why it was judged as it was. Nothing here is redacted yet."""

    input: Any = None
    expected: Any = None
    output: Any = None
    error: str | None = None
    reason: Any = None
    steps: Any = None


NO_TEXTS = Texts()


class Trial(NamedTuple):
    outcome: str
    score: float | None = None
    criteria: Mapping[str, float | None] | None = None
    texts: Texts = NO_TEXTS
    number: int | None = None  # as its file has it


class Tally(NamedTuple):
    """Counts of a case's trials. A crash is also a failure."""

    scored: int
    failures: int
    crashes: int
    unscored: int
    pass_rate: float
    share_scored: float
    always_passes: bool
    always_fails: bool
    flickers: bool


@lru_cache(maxsize=4096)
def tally_of(outcomes: str) -> Tally:
    passes = outcomes.count(PASS)
    crashes = outcomes.count(CRASH)
    failures = outcomes.count(FAIL) + crashes
    return Tally(
        scored=passes + failures,
        failures=failures,
        crashes=crashes,
        unscored=outcomes.count(UNSCORED),
        pass_rate=passes / max(1, passes + failures),
        share_scored=(passes + failures) / max(1, passes + failures + outcomes.count(UNSCORED)),
        always_passes=passes > 0 and failures == 0,
        always_fails=passes == 0 and failures > 0,
        flickers=passes > 0 and failures > 0,
    )


@lru_cache(maxsize=4096)
def implied_scores(outcomes: str) -> tuple[float | None, ...]:
    """1 for a pass, 0 for a failure or a crash, and None for the rest."""
    return tuple(_IMPLIED_SCORES[outcome] for outcome in outcomes)


def mean_of(values: Scores) -> float | None:
    """The mean of the values that are there."""
    known = len(values) - values.count(None)
    return sum(filter(None, values)) / known if known else None


def outcome_at(score: float, pass_threshold: float) -> str:
    return PASS if score >= pass_threshold else FAIL


@dataclass(slots=True)
class Case:
    """One case of a run, and one line of a baseline. `trials` has a letter for each trial.

    `scores`, each of `criteria`, and `texts` have an entry for each letter. `scores` is given only where the letters
    do not imply it. In a group, a position is the same trial for every case. `digest` identifies the case's content.
    """

    id: Id
    trials: Id
    scores: list[Fraction | None] | None = None
    criteria: dict[str, list[Fraction | None]] | None = None
    group: Id | None = None
    tags: tuple[str, ...] | None = None
    latency: list[Amount] | None = None
    cost: list[Amount] | None = None
    digest: str | None = None
    flaky: bool | None = None  # as its author has marked it
    texts: SkipJsonSchema[list[Texts] | None] = field(default=None, init=False, compare=False)

    @property
    def tally(self) -> Tally:
        return tally_of(self.trials)

    @property
    def trial_scores(self) -> Scores:
        return self.scores or implied_scores(self.trials)

    @property
    def mean(self) -> float:
        """The mean score of the scored trials; 0 if there is none."""
        tally = tally_of(self.trials)
        if self.scores is None:
            return tally.pass_rate
        return sum(filter(None, self.scores)) / max(1, tally.scored)

    def criterion_mean(self, name: str) -> float | None:
        """The mean of a criterion over the trials in which it applied; None if there is none."""
        return mean_of((self.criteria or {}).get(name, ()))

    def criterion_values(self, name: str, lower_is_better: bool) -> Scores:
        """A criterion in each trial, turned so that higher is better. A crash meets no criterion."""
        values = (self.criteria or {}).get(name) or [None] * len(self.trials)
        if lower_is_better:
            values = [None if value is None else 1 - value for value in values]
        if CRASH in self.trials:
            values = [0.0 if outcome == CRASH else value for outcome, value in zip(self.trials, values, strict=True)]
        return values

    def each_trial(self) -> Iterator[Trial]:
        for position, (outcome, score) in enumerate(zip(self.trials, self.trial_scores, strict=True)):
            criteria = {name: values[position] for name, values in (self.criteria or {}).items()}
            yield Trial(outcome, score, criteria, self.texts[position] if self.texts else NO_TEXTS, position)

    def set_trials(self, trials: Sequence[Trial]) -> None:
        outcomes, scores, criteria, texts, _ = zip(*trials, strict=True)
        self.trials = "".join(outcomes)
        self.scores = None if scores == implied_scores(self.trials) else list(scores)
        self.texts = None if texts.count(NO_TEXTS) == len(texts) else list(texts)
        self.criteria = None
        if any(criteria):
            by_trial = [values or {} for values in criteria]
            self.criteria = {name: [values.get(name) for values in by_trial] for name in sorted(set().union(*by_trial))}

    def with_trials(self, trials: Sequence[Trial]) -> "Case":
        case = replace(self)
        case.set_trials(trials)
        return case

    def worst_first(self) -> list[Trial]:
        """The trials that ran: crashes, then failures, unscored trials and passes, each by rising score."""
        order = (CRASH, FAIL, UNSCORED, PASS)
        ran = [trial for trial in self.each_trial() if trial.outcome != NOT_RUN]
        return sorted(ran, key=lambda trial: (order.index(trial.outcome), trial.score or 0, str(trial.texts)))

    def is_consistent(self) -> bool:
        """Whether its parts fit together, which they may not after a bad merge or an edit by hand."""
        if self.trials.strip("PFEU-"):
            return False
        if self.criteria and any(len(values) != len(self.trials) for values in self.criteria.values()):
            return False
        if self.scores is None:
            return True
        implied = implied_scores(self.trials)
        if None in self.scores or None in implied:
            return [score is None for score in self.scores] == [score is None for score in implied]
        return len(self.scores) == len(implied)


class Provenance(Sparse):
    """What a run measured, and which tool wrote it, as far as its files say."""

    model: str | None = None
    task: str | None = None
    tool: str | None = None

    def differs_from(self, other: "Provenance") -> str | None:
        """`model` or `task`, if the two are known to be of different ones."""
        for kind, own, others in (("model", self.model, other.model), ("task", self.task, other.task)):
            if own and others and own != others:
                return kind
        return None


@dataclass
class Run:
    """`pass_threshold` is what the letters were judged by; None where the rows carried their own verdicts.

    `ruler` is a digest of the rubric's weights, or of the scorers, that turned criteria into scores. `inverted` names
    the metrics that are better low and went into the scores as 1 less their value. Criteria always stay as they were.
    """

    cases: dict[str, Case] = field(default_factory=dict)
    pass_threshold: float | None = None
    ruler: str | None = None
    inverted: tuple[str, ...] = ()
    provenance: Provenance | None = field(default=None, compare=False)
    # A digest of each result file that has gone into a baseline, so that none does twice.
    files: tuple[str, ...] = field(default=(), compare=False)
    # These two are never stored: what a harness calls each case, where that is not its id, and the cases whose
    # replies came from a cache.
    harness_names: dict[str, str] = field(default_factory=dict, compare=False)
    cached: list[str] = field(default_factory=list, compare=False)

    @cached_property
    def graded(self) -> bool:
        """Whether any score says more than pass or fail."""
        return any(case.scores for case in self.cases.values())

    @property
    def is_scored(self) -> bool:
        """Whether any trial passed, failed or crashed."""
        return any(tally.scored for tally in self.tallies)

    @cached_property
    def tallies(self) -> Counter[Tally]:
        """How many cases have each tally."""
        tallies: Counter[Tally] = Counter()
        for trials, cases in Counter([case.trials for case in self.cases.values()]).items():
            tallies[tally_of(trials)] += cases
        return tallies

    def outage_share(self, ignored: Collection[str] = ()) -> float:
        """How much of the run crashed or went unscored, with each case counting alike."""
        tallies = self.tallies - Counter(self.cases[id].tally for id in ignored if id in self.cases)
        lost = 0.0
        for tally, cases in tallies.items():
            lost += cases * (tally.crashes + tally.unscored) / max(1, tally.scored + tally.unscored)
        return lost / max(1, tallies.total())

    def is_outage(self, ignored: Collection[str] = ()) -> bool:
        return self.outage_share(ignored) > 0.5 + 1e-9

    def means(self) -> dict[str, float | None]:
        """Each case's mean score; None if it has no scored trial."""
        return {id: case.mean if case.tally.scored else None for id, case in self.cases.items()}

    def at_threshold(self, pass_threshold: float) -> "Run":
        """With pass and fail decided anew, unless the rows carried their own verdicts."""
        if self.pass_threshold in (None, pass_threshold):
            return self
        cases = {}
        for id, case in self.cases.items():
            cases[id] = case.with_trials([_judged(trial, trial.score, pass_threshold) for trial in case.each_trial()])
        return replace(self, cases=cases, pass_threshold=pass_threshold)

    def rescored(self, formula: Formula, pass_threshold: float, shared_with: "Run | None" = None) -> "Run":
        """Scored anew from each criterion's value. With `shared_with`, only from the criteria that it has too."""
        cases = {}
        for id, case in self.at_threshold(pass_threshold).cases.items():
            other = shared_with.cases.get(id) if shared_with else None
            trials = []
            for trial in case.each_trial():
                values = trial.criteria or {}
                if other is not None and other.criteria:
                    values = {name: value for name, value in values.items() if name in other.criteria}
                score = formula(values) if values else None
                trials.append(trial if score is None else _judged(trial, round(score, 6), pass_threshold))
            cases[id] = case.with_trials(trials)
        return replace(self, cases=cases, pass_threshold=pass_threshold, ruler=None)


def _judged(trial: Trial, score: float | None, pass_threshold: float) -> Trial:
    """A pass or failure with another score. Any other trial stays as it is."""
    if score is None or trial.outcome not in (PASS, FAIL):
        return trial
    return trial._replace(outcome=outcome_at(score, pass_threshold), score=score)
