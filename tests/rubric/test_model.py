import random

import pytest

from evalgate.rubric.formats import read_rubric


def node(id, weight, *members):
    return {"id": id, "text": f"Does {id}.", "weight": weight, "children": list(members)}


FLAT = read_rubric([node("a", 6), node("b", 4), node("fault", -5)])
TREE = read_rubric([node("g", 1, node("a", 1), node("b", 3), node("fault", -2)), node("c", 1)])


@pytest.mark.parametrize(
    ("rubric", "values", "score"),
    [
        (FLAT, {"a": 1, "b": 1, "fault": 1}, 0.5),
        (FLAT, {"a": 0, "b": 1, "fault": 1}, 0.0),
        (FLAT, {"a": 0.5, "b": None, "unknown": 0}, 0.5),
        (FLAT, {"fault": 1}, 0.0),
        (FLAT, {"fault": 0}, None),
        (FLAT, {}, None),
        (TREE, {"a": 1, "b": 0, "fault": 0, "c": 1}, 0.625),
        (TREE, {"a": 1, "c": 0}, 0.5),
        (TREE, {"c": 1, "g": 0}, 1.0),
        (TREE, {"fault": 1, "c": 1}, 0.5),
    ],
)
def test_rescore(rubric, values, score):
    assert rubric.rescore(values) == score


def test_a_group_of_faults_costs_its_own_weight():
    rubric = read_rubric([node("a", 10), node("faults", -4, node("rude", 1), node("leak", 3))])
    assert rubric.rescore({"a": 1, "rude": 0, "leak": 1}) == 0.7


def test_a_worse_label_never_raises_the_score():
    chance = random.Random(0)
    for _ in range(300):
        values = {key: chance.choice([None, 0, 0.4, 1]) for key in TREE.leaves}
        key = chance.choice(list(values))
        if values[key] is not None:
            worse = values | {key: 1 if key == "fault" else 0}
            assert (TREE.rescore(worse) or 0) <= (TREE.rescore(values) or 0)


def test_the_digest_follows_weights_and_not_wording():
    assert (
        read_rubric([node("a", 1) | {"text": "Other."}]).scoring_digest()
        == read_rubric([node("a", 1)]).scoring_digest()
    )
    assert read_rubric([node("a", 2)]).scoring_digest() != read_rubric([node("a", 1)]).scoring_digest()
