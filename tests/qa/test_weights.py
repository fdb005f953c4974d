import random

import pytest

from evalgate.errors import EvalgateError
from evalgate.qa.weights import calibrate_weights


def scenarios(scores, *weights):
    return {
        "criteria": [{"criterion_id": id} for id in next(iter(scores.values()))],
        "models": [{"model_id": id, "scores": given} for id, given in scores.items()],
        "scenarios": [{"scenario_id": f"s{at}", "weights": given} for at, given in enumerate(weights)],
    }


SCORES = {"a": {"x": 1, "y": 0.5}, "b": {"x": 0.5, "y": "0.75"}}


def test_scenarios_and_the_smallest_flip(cli, write):
    path = write("s.json", scenarios(SCORES, {"x": 0.5, "y": 0.5}, {"y": 2}))
    result = cli("qa", "weight-calibrate", path, "--format", "json").json
    assert [scenario["scores"] for scenario in result["scenario_results"]] == [
        {"a": 0.75, "b": 0.625},
        {"a": 0.5, "b": 0.75},
    ]
    assert (result["baseline_ranking"], result["changed_ranking_scenarios"]) == (["a", "b"], ["s1"])
    assert result["high_leverage_criteria"][0] == {"criterion_id": "x", "score_spread": 0.5}
    flip = {"criterion_id": "x", "weight": 0.5, "new_weight": 0.25, "change": -0.25, "leader": "a", "challenger": "b"}
    assert result["smallest_flip"] == flip
    assert "b passes a" in cli("qa", "weight-calibrate", path).out


def test_a_model_that_is_better_everywhere_cannot_be_passed():
    result = calibrate_weights([scenarios({"a": {"x": 1, "y": 1}, "b": {"x": 0, "y": 1}}, {"x": 1, "y": 1})])
    assert result.smallest_flip is None
    assert result.smallest_flip_reason


def test_just_past_the_flip_the_ranking_changes_and_just_short_of_it_never():
    chance = random.Random(0)
    for _ in range(60):
        scores = {model: {id: chance.random() for id in "xyz"} for model in "abcd"}
        weights = {id: chance.uniform(0.1, 1) for id in "xyz"}
        if flip := calibrate_weights([scenarios(scores, weights)]).smallest_flip:
            past = weights | {flip.criterion_id: flip.weight + flip.change * 1.01}
            short = [weights | {id: max(0, weights[id] + flip.change * step)} for id in "xyz" for step in (-0.99, 0.99)]
            assert calibrate_weights([scenarios(scores, weights, past, *short)]).changed_ranking_scenarios == ["s1"]


@pytest.mark.parametrize(
    ("scores", "weights", "message"),
    [
        (SCORES | {"c": {"x": 1}}, {"x": 1}, "`c` has no score for `y`"),
        (SCORES, {"z": 1}, "unknown criterion `z`"),
        (SCORES, {"x": 0}, "no positive weight"),
        (SCORES, {"x": "heavy"}, r"at `scenarios\[0\].weights.x`, `x` is `heavy`. Write a number"),
    ],
)
def test_nothing_is_taken_as_zero(scores, weights, message):
    with pytest.raises(EvalgateError, match=message):
        calibrate_weights([scenarios(scores, weights)])
