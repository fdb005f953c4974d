"""How much a ranking of models owes to the weights of a rubric."""

from itertools import pairwise
from math import fsum
from typing import Literal

from evalgate.files.documents import to_model
from evalgate.files.records import read_document
from evalgate.files.source import Input, Source
from evalgate.model.result import OwnText, Result
from evalgate.qa.weight_scenarios import Scenario, Scenarios, ScoredModel
from evalgate.rubric.model import PLACES
from evalgate.validation import Model

# Smaller differences come from floating point, and are ties.
_TIE_PLACES = 12
_NO_FLIP = "No change to a single weight, short of its sign, reorders the models."
_LIMITATION = "The scores are taken as exact: a ranking that no weight changes may still be within their noise."


class ScenarioResult(Model):
    ranking: list[str]
    scenario_id: str
    scores: dict[str, float]


class Leverage(Model):
    """How far the best and the worst model are apart on a criterion."""

    criterion_id: str
    score_spread: float


class WeightFlip(Model):
    """At `new_weight`, with the other weights as they are, `challenger` draws level with `leader`."""

    challenger: str
    change: float
    criterion_id: str
    leader: str
    new_weight: float
    weight: float


class WeightCalibration(Result):
    """EvalKit's keys, in alphabetical order. The first scenario is the baseline."""

    kind: Literal["weights"] = "weights"
    baseline_ranking: list[str]
    changed_ranking_scenarios: list[str]
    flips_by_criterion: list[WeightFlip]
    high_leverage_criteria: list[Leverage]
    limitations: list[OwnText]
    ranking_instability: bool
    scenario_results: list[ScenarioResult]
    smallest_flip: WeightFlip | None
    smallest_flip_reason: OwnText | None


def calibrate_weights(scenarios: Input) -> WeightCalibration:
    """Rank the models under each scenario of weights, and find the smallest change that reorders the first."""
    source = Source.of(scenarios)
    written = to_model(source, read_document(source), Scenarios)
    results = [_rank(written.models, scenario) for scenario in written.scenarios]
    baseline = results[0]
    changed = [result.scenario_id for result in results if result.ranking != baseline.ranking]

    by_id = {model.model_id: model for model in written.models}
    ranked = [by_id[model_id] for model_id in baseline.ranking]
    flips = _nearest_flips(written.criterion_ids, ranked, written.scenarios[0])
    leverage = [_leverage(criterion, written.models) for criterion in written.criterion_ids]
    leverage.sort(key=lambda criterion: (-criterion.score_spread, criterion.criterion_id))
    return WeightCalibration(
        baseline_ranking=baseline.ranking,
        changed_ranking_scenarios=changed,
        flips_by_criterion=flips,
        high_leverage_criteria=leverage,
        limitations=[_LIMITATION],
        ranking_instability=bool(changed),
        scenario_results=results,
        smallest_flip=flips[0] if flips else None,
        smallest_flip_reason=None if flips else _NO_FLIP,
    )


def _points(model: ScoredModel, scenario: Scenario) -> float:
    return fsum(weight * model.scores[criterion] for criterion, weight in scenario.weights.items())


def _rank(models: list[ScoredModel], scenario: Scenario) -> ScenarioResult:
    """Models that tie are in the order of their ids."""
    possible = fsum(weight for weight in scenario.weights.values() if weight > 0)
    scores = {}
    for model in sorted(models, key=lambda model: model.model_id):
        scores[model.model_id] = round(_points(model, scenario) / possible, _TIE_PLACES)
    ranking = sorted(scores, key=lambda model_id: -scores[model_id])
    return ScenarioResult(ranking=ranking, scenario_id=scenario.scenario_id, scores=scores)


def _leverage(criterion: str, models: list[ScoredModel]) -> Leverage:
    scores = [model.scores[criterion] for model in models]
    return Leverage(criterion_id=criterion, score_spread=round(max(scores) - min(scores), PLACES))


def _nearest_flips(criteria: list[str], ranked: list[ScoredModel], scenario: Scenario) -> list[WeightFlip]:
    """For each criterion whose weight can reorder the models, the smallest change that does. The smallest first."""
    nearest = []
    for criterion in criteria:
        flips = []
        # Points are linear in a weight, so the first two models to meet are neighbours in the ranking.
        for leader, challenger in pairwise(ranked):
            if flip := _flip(criterion, leader, challenger, scenario):
                flips.append(flip)
        if flips:
            nearest.append(min(flips, key=lambda flip: abs(flip.change)))
    return sorted(nearest, key=lambda flip: (abs(flip.change), flip.criterion_id))


def _flip(criterion: str, leader: ScoredModel, challenger: ScoredModel, scenario: Scenario) -> WeightFlip | None:
    """Where two models draw level as one weight changes. None if the challenger cannot pass that way."""
    gain_per_weight = challenger.scores[criterion] - leader.scores[criterion]
    if not gain_per_weight:
        return None
    weight = scenario.weights.get(criterion, 0.0)
    change = (_points(leader, scenario) - _points(challenger, scenario)) / gain_per_weight
    new_weight = round(weight + change, _TIE_PLACES)
    # To overtake, the weight must get just past this point, and a merit must not become a fault or the reverse.
    is_merit_past_it = new_weight > 0 if new_weight else gain_per_weight > 0
    if is_merit_past_it != (weight >= 0):
        return None
    return WeightFlip(
        challenger=challenger.model_id,
        change=round(change, PLACES) + 0.0,
        criterion_id=criterion,
        leader=leader.model_id,
        new_weight=round(new_weight, PLACES),
        weight=weight,
    )
