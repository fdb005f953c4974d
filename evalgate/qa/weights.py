"""How much a ranking of models owes to the weights of a rubric."""

from collections.abc import Mapping
from itertools import pairwise
from math import fsum

import msgspec

from evalgate.errors import suggest
from evalgate.files.names import field_name
from evalgate.files.records import read_document
from evalgate.files.source import Input, Record, Source
from evalgate.files.values import to_number
from evalgate.rubric.model import PLACES
from evalgate.text import quote

_TIE_PLACES = 12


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
    criteria = list(_listed(source, document, "criteria", "criterion_id"))
    models = _listed(source, document, "models", "model_id", "scores")
    scenarios = _listed(source, document, "scenarios", "scenario_id", "weights")
    for name, scores in models.items():
        for criterion in sorted(criteria - scores.keys()):
            raise source.error(f"the model {quote(name)} has no score for {quote(criterion)}", "Add it")
    for name, weights in scenarios.items():
        for criterion in sorted(weights.keys() - criteria):
            cause = f"the scenario {quote(name)} weighs the unknown criterion {quote(criterion)}"
            raise source.error(cause, suggest(criterion, criteria))
        if max(weights.values(), default=0) <= 0:
            raise source.error(f"the scenario {quote(name)} has no positive weight", "Give it one")
    return criteria, models, scenarios


def _listed(
    source: Source, document: Record, key: str, id_key: str, numbers_key: str = ""
) -> dict[str, dict[str, float]]:
    """The members of one of the three lists by their ids, each with its numbers by criterion."""
    if not isinstance(members := _spelt(document).get(key), list) or not members:
        raise source.error(f"has no list of `{key}`", "Give `criteria`, `models` and `scenarios`")
    listed: dict[str, dict[str, float]] = {}
    for member in members:
        record = _spelt(member) if isinstance(member, dict) else {id_key: member}
        id, numbers = record.get(id_key, record.get("id")), record.get(numbers_key, {})
        if not isinstance(id, str | int) or not isinstance(numbers, dict):
            shape = f"`{id_key}`" + (f" and an object of `{numbers_key}`" if numbers_key else "")
            raise source.error(f"has {quote(member)} among its `{key}`", f"Give each {shape}")
        if (name := str(id).strip()) in listed:
            raise source.error(f"lists {quote(name)} twice under `{key}`", "Give each an id of its own")
        listed[name] = {}
        for criterion, number in numbers.items():
            try:
                listed[name][str(criterion)] = to_number(number)
            except ValueError as expected:
                cause = f"{quote(name)} has {quote(number)} for {quote(criterion)}"
                raise source.error(cause, f"Write {expected}") from None
    return listed


def _spelt(record: Record) -> Record:
    return {field_name(str(key)): value for key, value in record.items()}
