import json
import random
from collections import Counter

import pytest

from evalgate.errors import EvalgateError
from evalgate.qa.sample import STRATEGIES, sample

TOPICS = ["refund for a late parcel", "reset my lost password", "天气怎么样", "quarterly tax forms due"]
OUTPUTS = [
    {
        "item_id": f"o{index}",
        "criterion_id": "rare" if index < 3 else "usual",
        "output": f"{TOPICS[min(index, 3)]} {index}",
        "meta": {"topic": index % 4},
        "failure_score": index % 7,
        "judge_disagreement": index % 5,
        "confidence": index / 100,
        "regression_delta": index % 3,
    }
    for index in range(100)
]


def ids(rows, **options):
    return [choice.item_id for choice in sample(rows, **options).selected]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_row_order_changes_nothing_and_a_larger_sample_extends_a_smaller(strategy):
    chosen = ids(OUTPUTS, strategy=strategy, n=10)
    assert ids(random.Random(0).sample(OUTPUTS, 100), strategy=strategy, n=10) == chosen
    everything = ids(OUTPUTS * 2, strategy=strategy, n=500)
    assert everything[:10] == chosen
    assert len(everything) == len(set(everything)) == 100


def test_random_favours_no_item():
    picks = Counter(item for seed in range(400) for item in ids(OUTPUTS[:10], n=2, seed=seed))
    assert all(55 < picks[row["item_id"]] < 105 for row in OUTPUTS[:10])


def test_strata_are_balanced_as_far_as_they_can_be():
    assert {"o0", "o1", "o2"} < set(ids(OUTPUTS, strategy="stratified", n=6))
    by_topic = ids(OUTPUTS, strategy="stratified", n=8, strata_field="meta.topic")
    assert Counter(int(item[1:]) % 4 for item in by_topic) == dict.fromkeys(range(4), 2)


def test_diversity_reaches_every_topic():
    assert {"o0", "o1", "o2"} < set(ids(OUTPUTS, strategy="diversity", n=4))


@pytest.mark.parametrize(
    ("strategy", "rows"),
    [
        ("failure-heavy", [{"id": "a", "score": 0.9}, {"id": "b", "passed": False}, {"id": "c"}]),
        ("failure-heavy", [{"id": "a", "score": "pass", "error": "N/A"}, {"id": "b", "error": "boom"}, {"id": "c"}]),
        ("uncertainty", [{"id": "a", "uncertainty": 0.2}, {"id": "b", "confidence": "40%"}, {"id": "c"}]),
        (
            "judge-disagreement-heavy",
            [{"id": name, "score": score} for name, score in zip("aabbc", "11101", strict=True)],
        ),
    ],
)
def test_a_ranking_uses_what_the_rows_have_and_invents_nothing(strategy, rows):
    result = sample(rows, strategy=strategy, n=2)
    assert [choice.item_id for choice in result.selected] == ["b", "a"]
    assert "Left out 1 item" in result.warnings[0]


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_a_strategy_without_its_field_is_refused(strategy):
    with pytest.raises(EvalgateError, match="no row has"):
        sample([{"item_id": "a"}], strategy=strategy)


def test_regressions_come_from_a_run_and_its_baseline(write, cli):
    write("old.jsonl", [{"id": name, "score": score} for name, score in {"a": 1, "b": 0.6, "c": 0.1}.items()])
    write("new.jsonl", [{"id": name, "score": score} for name, score in {"a": 0.8, "b": 0, "c": 0.1, "d": 0}.items()])
    cli("qa", "sample", "new.jsonl", "--strategy", "regression", "--baseline", "old.jsonl", "-k", 2, "-o", "s.jsonl")
    with open("s.jsonl") as file:
        assert list(map(json.loads, file)) == [
            {"strategy": "regression", "seed": 13, "item_id": "b", "rationale": "regression_delta=0.600"},
            {"strategy": "regression", "seed": 13, "item_id": "a", "rationale": "regression_delta=0.200"},
        ]


def test_an_item_with_several_tags_is_picked_once():
    tags = {"a": ["x", "y"], "b": ["y"], "c": []}
    result = sample([{"id": id, "Tags": own} for id, own in tags.items()], strategy="stratified", strata_field="tags")
    assert sorted(choice.item_id for choice in result.selected) == ["a", "b", "c"]
    assert {"tags=y", "no tags"} <= {choice.rationale for choice in result.selected}
