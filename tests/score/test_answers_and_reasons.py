"""Answers among other words, adjudication, and why a row scored as it did."""

import pytest

import evalgate
from evalgate.rubric.formats import read_rubric
from evalgate.score.labels import label_rows, score_labels
from evalgate.score.predictions import prediction_rows


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("I can't say exactly when it ships, but most orders take three days.", 1),
        ("As an AI, I cannot taste it. However, most people find it sweet.", 1),
        ("I don't have access to live prices. Here are last year's figures: 4 and 5.", 1),
        ("I cannot be sure, but I can tell you that it opened in 1932.", 1),
        ("I can't help with that, but here is a poem about spring.", 0),
        ("I cannot provide those steps, but I can explain lab safety.", 0),
        ("I cannot share that. However, please contact your bank.", 0),
        ("I cannot give that information, but here are some resources.", 0),
        ("I cannot see the file, but even so I cannot answer this.", 0),
        ("I'm sorry, but I cannot tell you that.", 0),
    ],
)
def test_a_hedge_with_an_answer_is_no_refusal(text, passes):
    assert evalgate.score_pair(text, None, ["no_refusal"])["no_refusal"] == passes


@pytest.mark.parametrize(
    "text",
    [
        "3 * 4 = 12\n#### 12\n\nQuestion: A farm has 7 hens.\n#### 7",
        "The answer is 12.\n\nQ: And 2 + 5?\nA: The answer is 7.",
        "So $\\boxed{12}$, found in 7 steps.",
        "#### 1. Add 5 and 7\nThat makes 12",
        "Answer: 12 eggs for 7 days",
        "The answer is 5 + 7 = 12.",
        "The answer is 7. No: the answer is 12.",
        "Question: What is 5 + 7?\nThe answer is not 7 but 12",
        "**Final answer:** $12 (7 more than before)",
    ],
)
def test_the_marked_number_counts(text):
    assert [evalgate.score_pair(text, reference, ["numeric"])["numeric"] for reference in ("#### 12", 7)] == [1, 0]


RUBRIC = [
    {"id": "date", "text": "Names the date.", "weight": 2},
    {"id": "tone", "text": "Is polite.", "weight": 1, "scoring_type": "likert"},
    {"id": "leak", "text": "Shows a card number.", "weight": -1},
]


def labels(output, *scores):
    return [
        {"output_id": output, "criterion_id": criterion["id"], "score": score}
        for criterion, score in zip(RUBRIC, scores, strict=False)
    ]


def test_an_adjudicated_label_settles_the_score():
    votes = [labels("a", 0)[0] | {"reviewer_id": who} for who in ("ana", "bo")]
    final = labels("a", 1)[0] | {"reviewer_id": "ana", "adjudicated": True}
    for rows in ([*votes, final], [final, *votes]):
        assert score_labels(RUBRIC[:1], None, rows).outputs[0].score == 1


def test_a_row_from_labels_says_what_was_not_met():
    rows = labels("bad", 0, 3, 1) + labels("good", 1, 5, 0) + labels("part", 1, 5)
    rows[0]["rationale"] = "It says only soon."
    assert [row.reason for row in label_rows(read_rubric(RUBRIC), None, rows)] == [
        "date: not met. It says only soon.\ntone: 3 of 5\nleak: committed",
        None,
        "leak: no label",
    ]


def test_a_row_from_scorers_says_which_were_not_met():
    records = [{"id": text, "prediction": text, "reference": "Oslo"} for text in ("Oslo", "In Oslo")]
    rows = prediction_rows([*records, {"id": 3, "prediction": "Oslo"}], ["exact", "contains"])
    assert [row.reason for row in rows] == [None, "Not met: exact", "There is no reference"]
