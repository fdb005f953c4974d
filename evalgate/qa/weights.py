"""How much a ranking of models owes to the weights of a rubric."""

from collections.abc import Mapping
from itertools import pairwise
from math import fsum
from typing import Any, ClassVar

import msgspec

from evalgate.errors import suggest
from evalgate.files.records import read_document
from evalgate.files.rows import Finite, Id, to_row
from evalgate.files.source import Input, Source
from evalgate.rubric.model import PLACES
from evalgate.text import quote

_TIE_PLACES = 12


class _Model(msgspec.Struct):
    ALIASES: ClassVar[dict[str, str]] = {"id": "model_id", "name": "model_id"}

    model_id: Id
    scores: dict[str, Finite]


class _Scenario(msgspec.Struct):
    ALIASES: ClassVar[dict[str, str]] = {"id": "scenario_id", "name": "scenario_id"}

    scenario_id: Id
    weights: dict[str, Finite]


class _Criterion(msgspec.Struct):
    ALIASES: ClassVar[dict[str, str]] = {"id": "criterion_id"}

    criterion_id: Id


class ScenarioResult(msgspec.Struct):
    ranking: list[str]
    scenario_id: str
    scores: dict[str, float]


class Leverage(msgspec.Struct):
    criterion_id: str
    score_spread: float


class WeightFlip(msgspec.Struct):
    """At `new_weight`, with the other weights as they are, `challenger` draws level with `leader`."""

    challenger: str
    change: float
    criterion_id: str
    leader: str
    new_weight: float
    weight: float


class Calibration(msgspec.Struct, kw_only=True):
    """EvalKit's keys, in alphabetical order. The first scenario is the baseline."""

    baseline_ranking: list[str]
    changed_ranking_scenarios: list[str]
    flips_by_criterion: list[WeightFlip]
    high_leverage_criteria: list[Leverage]
    limitations: list[str]
    ranking_instability: bool
    scenario_results: list[ScenarioResult]
    smallest_flip: WeightFlip | None
    smallest_flip_reason: str | None


def calibrate_weights(given: Input) -> Calibration:
    """Rank the models under each scenario of weights, and find the smallest change that reorders the first."""
    criteria, models, scenarios = _read(Source.of(given))
    results = []
    for name, weights in scenarios.items():
        possible = fsum(weight for weight in weights.values() if weight > 0)
        scores = {model: round(_points(weights, models[model]) / possible, _TIE_PLACES) for model in sorted(models)}
        results.append(ScenarioResult(sorted(scores, key=lambda model: -scores[model]), name, scores))
    baseline = results[0]
    found = (_flip(criterion, scenarios[baseline.scenario_id], baseline.ranking, models) for criterion in criteria)
    flips = sorted(filter(None, found), key=lambda flip: (abs(flip.change), flip.criterion_id))
    columns = {criterion: [scores[criterion] for scores in models.values()] for criterion in criteria}
    spreads = [Leverage(criterion, round(max(column) - min(column), PLACES)) for criterion, column in columns.items()]
    changed = [result.scenario_id for result in results if result.ranking != baseline.ranking]
    return Calibration(
        baseline_ranking=baseline.ranking,
        changed_ranking_scenarios=changed,
        flips_by_criterion=flips,
        high_leverage_criteria=sorted(spreads, key=lambda spread: (-spread.score_spread, spread.criterion_id)),
        limitations=[
            "The scores are taken as exact: a ranking that no weight changes may still be within their noise."
        ],
        ranking_instability=bool(changed),
        scenario_results=results,
        smallest_flip=flips[0] if flips else None,
        smallest_flip_reason=None if flips else "No change to a single weight, short of its sign, reorders the models.",
    )


def _points(weights: Mapping[str, float], scores: Mapping[str, float]) -> float:
    return fsum(weight * scores[criterion] for criterion, weight in weights.items())


def _flip(
    criterion: str, weights: dict[str, float], ranking: list[str], models: dict[str, dict[str, float]]
) -> WeightFlip | None:
    """Points are linear in a weight, and the first two models to meet are always neighbours in the ranking."""
    weight, flips = weights.get(criterion, 0.0), []
    for leader, challenger in pairwise(ranking):
        if gain := models[challenger][criterion] - models[leader][criterion]:
            change = (_points(weights, models[leader]) - _points(weights, models[challenger])) / gain
            new = round(weight + change, _TIE_PLACES)
            # To overtake, the weight must get past this point, and a merit must not become a fault.
            if (new > 0 or (new == 0 and gain > 0)) if weight >= 0 else (new < 0 or (new == 0 and gain < 0)):
                change, new = round(change, PLACES) + 0.0, round(new, PLACES)
                flips.append(WeightFlip(challenger, change, criterion, leader, new, weight))
    return min(flips, key=lambda flip: abs(flip.change), default=None)


def _read(source: Source) -> tuple[list[str], dict[str, dict[str, float]], dict[str, dict[str, float]]]:
    document = read_document(source)

    def listed(key: str, model: Any) -> dict[str, Any]:
        given, rows = document.get(key), {}
        if not isinstance(given, list) or not given:
            raise source.error(f"has no list of `{key}`", "Give `criteria`, `models` and `scenarios`")
        for member in given:
            record = member if isinstance(member, dict) else {"id": member}
            name, *numbers = msgspec.structs.astuple(to_row(source, getattr(member, "line", 1), record, model))
            if name in rows:
                raise source.error(f"lists {quote(name)} twice under `{key}`", "Give each an id of its own")
            rows[name] = numbers[0] if numbers else None
        return rows

    criteria, models = list(listed("criteria", _Criterion)), listed("models", _Model)
    scenarios = listed("scenarios", _Scenario)
    for name, scores in models.items():
        for criterion in (criterion for criterion in criteria if criterion not in scores):
            raise source.error(f"the model {quote(name)} has no score for {quote(criterion)}", "Add it")
    for name, weights in scenarios.items():
        for criterion in sorted(weights.keys() - criteria):
            cause = f"the scenario {quote(name)} weighs the unknown criterion {quote(criterion)}"
            raise source.error(cause, suggest(criterion, criteria))
        if max(weights.values(), default=0) <= 0:
            raise source.error(f"the scenario {quote(name)} has no positive weight", "Give it one")
    return criteria, models, scenarios
