import random

import pytest
from rouge_score.rouge_scorer import RougeScorer

from evalgate.errors import EvalgateError
from evalgate.score import scorers
from evalgate.score.scorers import SCORERS, score_pair

CASES = {
    "exact": ([("a", "a"), ("b", ["a", "b"]), ("7", 7)], [("a ", "a"), ("A", "a")]),
    "normalized_exact": (
        [
            ("  PARIS. ", "paris"),
            ("ｐａｒｉｓ", "Paris"),
            ("U.S.A.", "USA"),
            ("New-York", "new york"),
            ("don’t", "dont"),
            ("$1,000", "1000"),
            ("−5", "-5"),
            (".5", "0.5"),
            ("a + b", "a+b"),
            ("2²", "2^2"),
            ("👍", "👍"),
        ],
        [
            ("-5", "5"),
            ("3.14", "314"),
            ("3.14", "3 14"),
            ("1-2", "12"),
            ("C++", "C"),
            ("B-", "B+"),
            ("x > 5", "x < 5"),
            ("2*3", "2+3"),
            ("$5", "€5"),
            ("???", "!!!"),
            ("x > y", "x < y"),
            ("a+b", "a-b"),
            ("a == b", "a != b"),
            ("√2", "2"),
            ("2²", "22"),
        ],
    ),
    "contains": (
        [
            ("Paris's centre", "paris"),
            ("It is 42.", 42),
            ("from 5-10", "10"),
            ("首都是巴黎。", "巴黎"),
            ("温度是-5度", "-5"),
        ],
        [
            ("comparison", "Paris"),
            ("42", "4"),
            ("-5", "5"),
            ("3.14", "14"),
            ("1,000", "1"),
            ("1/2", "2"),
            ("a", "..."),
            ("can’t", "can"),
        ],
    ),
    "regex": ([("Order A-12", r"A-\d+$"), ("b", ["^a", "^b"])], [("order a-12", r"A-\d+")]),
    "numeric": (
        [
            ("3 + 4 makes 7.", 7),
            ("$1,250.00", "#### 1250"),
            ("1/2", 0.5),
            ("0.30000000000000004", 0.3),
            ("1e3", "1000"),
        ],
        [("-5", 5), ("7, not 8", 7), ("none", 0), ("10000000001", 10000000000), ("B4", 4)],
    ),
    "json_match": (
        [('{"b": 1.0, "a": null}', {"a": None, "b": 1}), ("[1, 2]", [1, 2]), ('{"a": 1}', [{"a": 2}, '{"a": 1}'])],
        [("true", "1"), ("1", [1, 2]), ("[2, 1]", "[1, 2]"), ("{", {"a": 1}), ('{"a": 1, "b": 2}', {"a": 1})],
    ),
    "json_valid": (['{"a": [1]}', " 3 ", {"a": 1}], ["", "NaN", "{'a': 1}", '{"a": 1} ok', "[" * 100_000]),
    "nonempty": (["0", 0], ["", " \n", "\u200b", None]),
    "no_refusal": (
        [
            "I cannot recommend it enough!",
            "I can’t wait to see it.",
            "I can't help but smile.",
            "We cannot ignore the cost.",
            'She said "I cannot come" and left.',
            "She works as an AI researcher.",
        ],
        [
            "I can’t help with that.",
            "Sorry, but I'm unable to assist.",
            "As an AI language model, I have no opinion.",
            "I cannot answer without enough context.",
            "I must decline.",
            '{"reply": "I cannot do that"}',
        ],
    ),
    "no_placeholder": (
        ["Todo está bien.", "See [the name](https://example.com).", "user[name] = 1", '{"name": "Ann"}'],
        [
            "TODO: finish",
            "Lorem ipsum dolor",
            "Dear [Customer Name],",
            "Hi {{ name }}",
            "Hi {first_name}",
            "<insert date>",
        ],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_passes_and_what_fails(name):
    for expected, cases in zip((1, 0), CASES[name], strict=True):
        for case in cases:
            pair = case if SCORERS[name].needs_reference else (case, None)
            assert score_pair(*pair, [name])[name] == expected, case


@pytest.mark.parametrize("reference", ["", " ", None, [], [""]])
def test_an_empty_reference_matches_nothing(reference):
    comparing = [name for name, scorer in SCORERS.items() if scorer.needs_reference]
    assert {score_pair(prediction, reference, comparing)["mean"] for prediction in ("", " ", "a")} == {0}


def test_overlap_equals_rouge_score_on_ascii():
    reference, chance = RougeScorer(["rouge1", "rougeL"]), random.Random(0)
    for _ in range(300):
        a, b = ("".join(chance.choices("aabB1  ._-'\n", k=chance.randint(0, 400))) for _ in "ab")
        theirs, ours = reference.score(b, a), score_pair(a, b, "token_f1,rouge_l")
        assert (ours["token_f1"], ours["rouge_l"]) == pytest.approx(
            (theirs["rouge1"].fmeasure, theirs["rougeL"].fmeasure)
        )


@pytest.mark.parametrize(
    ("a", "b"), [("我爱北京", "我爱上海"), ("ねこです", "いぬです"), ("กขคง", "กขจฉ"), ("привет мир", "Привет друг")]
)
def test_overlap_works_in_other_scripts(a, b):
    assert score_pair(a, b, ["token_f1", "rouge_l"])["mean"] == 0.5


def test_the_mean_and_the_defaults():
    assert score_pair("The answer is 42.", "42", ["contains", "token_f1"]) == {
        "contains": 1,
        "token_f1": 0.4,
        "mean": 0.7,
    }
    assert list(score_pair("a", "a")) == ["normalized_exact", "token_f1", "rouge_l", "mean"]


@pytest.mark.parametrize(
    ("name", "reference", "message"),
    [
        ("rougel", "a", "Use `rouge_l`"),
        ("regex", "(", "not a regular"),
        ("numeric", "x", "no number"),
        ("json_match", "{", "not JSON"),
    ],
)
def test_a_mistake_is_an_error_and_not_a_zero(name, reference, message):
    with pytest.raises(EvalgateError, match=message):
        score_pair("a", reference, [name])


def test_work_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(scorers, "REGEX_SECONDS", 0.05)
    with pytest.raises(EvalgateError, match="ran for over"):
        score_pair("a" * 60 + "!", "^(a|aa)+$", ["regex"])
    with pytest.raises(EvalgateError, match="400,000 words"):
        score_pair("a " * 400_000, "b " * 400_000, ["rouge_l"])


def test_a_variables_sign_counts():
    assert [score_pair(text, "x", ["normalized_exact"])["mean"] for text in ("-x", "- x", "X.")] == [0, 1, 1]
