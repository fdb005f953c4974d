"""A run on its own, with no baseline to judge it by."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from statistics import fmean, median
from typing import Literal, get_args

from evalgate.gate.texts import redacted_together, shown
from evalgate.model.columns import column
from evalgate.model.result import OwnText, Result
from evalgate.model.run import CRASH, FAIL, NOT_RUN, PASS, Case, Run
from evalgate.redact import Redactor
from evalgate.stats.intervals import wilson
from evalgate.validation import Model

# The worst first.
State = Literal["crashed", "failed", "flaky", "unscored", "passed"]
STATES: tuple[State, ...] = get_args(State)
MOST_WITH_TEXTS = 200


@dataclass(slots=True)
class CaseSummary:
    """`texts` are what the worst trial was asked and answered, each under its label. Only the worst cases have any."""

    id: str
    state: State
    trials: OwnText
    score: float | None
    texts: dict[OwnText, str] | None = None


class PartMean(Model):
    mean: float
    cases: int


class RunSummary(Result):
    """The cases are in the order of their ids. Criteria and tags have the lowest mean first."""

    kind: Literal["run_summary"] = "run_summary"
    cases: list[CaseSummary]
    trials: int
    graded: bool
    pass_threshold: float | None
    criteria: dict[str, PartMean]
    tags: dict[str, PartMean]
    pass_rate: float | None = None
    pass_rate_interval: tuple[float, float] | None = None
    average_score: float | None = None
    median_latency: float | None = None
    mean_cost: float | None = None

    def not_passed(self) -> list[CaseSummary]:
        """The worst first."""
        cases = [case for case in self.cases if case.state != "passed"]
        return sorted(cases, key=lambda case: (STATES.index(case.state), case.score or 0))


def summarise_run(run: Run, redactor: Redactor) -> RunSummary:
    """The redactor is for the texts, which must be redacted before they are shortened."""
    means = {id: mean and round(mean, 6) for id, mean in run.means().items()}
    cases = [CaseSummary(id, _state(case.trials), case.trials, means[id]) for id, case in sorted(run.cases.items())]
    summary = RunSummary(
        cases=cases,
        trials=sum(len(case.trials.replace(NOT_RUN, "")) for case in cases),
        graded=run.graded,
        pass_threshold=run.pass_threshold,
        criteria=_criterion_means(run),
        tags=_tag_means(run, means),
    )
    _add_rates(summary, run)
    _add_costs(summary, run)
    for case in summary.not_passed()[:MOST_WITH_TEXTS]:
        case.texts = _texts(run.cases[case.id], redactor)
    return summary


def _state(outcomes: str) -> State:
    if FAIL not in outcomes and CRASH not in outcomes:
        return "passed" if PASS in outcomes else "unscored"
    if PASS in outcomes:
        return "flaky"
    return "failed" if FAIL in outcomes else "crashed"


def _add_rates(summary: RunSummary, run: Run) -> None:
    scores = [case.score for case in summary.cases if case.score is not None]
    if not scores:
        return
    passed = sum(case.state == "passed" for case in summary.cases)
    summary.pass_rate = round(passed / len(scores), 6)
    summary.average_score = round(fmean(scores), 6)
    # The interval takes the cases to be independent, which those of a group are not.
    if not column(run, "groups"):
        summary.pass_rate_interval = wilson(passed, len(scores))


def _add_costs(summary: RunSummary, run: Run) -> None:
    latencies = list(chain.from_iterable(column(run, "latency").values()))
    if latencies:
        summary.median_latency = round(median(latencies), 6)
    costs = list(chain.from_iterable(column(run, "cost").values()))
    if costs:
        summary.mean_cost = round(fmean(costs), 9)


def _criterion_means(run: Run) -> dict[str, PartMean]:
    means = defaultdict(list)
    for criteria in column(run, "criteria").values():
        for name, trials in criteria.items():
            scores = [score for score in trials if score is not None]
            if scores:
                means[name].append(fmean(scores))
    return _lowest_first(means)


def _tag_means(run: Run, case_means: dict[str, float | None]) -> dict[str, PartMean]:
    means = defaultdict(list)
    for id, tags in column(run, "tags").items():
        mean = case_means[id]
        if mean is not None:
            for tag in tags:
                means[tag].append(mean)
    return _lowest_first(means)


def _lowest_first(scores_by_name: dict[str, list[float]]) -> dict[str, PartMean]:
    ranked = sorted((round(fmean(scores), 6), name, len(scores)) for name, scores in scores_by_name.items())
    return {name: PartMean(mean=mean, cases=cases) for mean, name, cases in ranked}


def _texts(case: Case, redactor: Redactor) -> dict[str, str]:
    [worst] = redacted_together(redactor, case.worst_first()[0].texts)
    values = {"Input": worst.input, "Expected": worst.expected, "Output": worst.error or worst.output}
    return {label: shown(redactor, value) or "" for label, value in values.items()}
