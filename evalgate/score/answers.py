"""Answers apart from their formatting: what punctuation is noise, and what changes the meaning."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from evalgate.score.numbers import GROUPED, SIGN, fold_numbers
from evalgate.text import words

# The marks in a number become letters, so that they survive as part of its word: `-1.5` is `minus1point5`.
_NUMBER_MARKS: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(GROUPED), lambda number: number[0].replace(",", "")),
    (re.compile(r"(?<![\w.)])\.(?=\d)"), "0."),
    (re.compile(r"(?<![\d,])(\d+),(?=\d++(?!,\d))"), r"\1comma"),
    (re.compile(r"(?<![\d/])(\d+)[/⁄](?=\d++(?!/\d))"), r"\1over"),
    (re.compile(SIGN + r"(?=\d)"), " minus"),
    (re.compile(r"(?<=\d)\.(?=\d)"), "point"),
    (re.compile(r"(?<=\d):(?=\d)"), "colon"),
]
# As in `C++`, `C#` and the grade `B-`.
_SUFFIX = re.compile(r"(?<=[a-z])(?:\+\+?|#)(?![\w+])|(?<=\b[a-fo])[-−](?![\w-])")
_OPERATOR = re.compile(
    r"[≤≥≠±√]"
    r"|[<>]=?(?= ?(?:\d|minus))"  # > 5
    r"|(?<=\d) ?[*×÷^](?= ?(?:\d|minus))"  # 2*3
    r"|(?<![\w)-])[-−](?=[b-hj-z]\b)"  # -x
    r"|(?<=\w) ?(?:\+|!=)(?= ?\w)"  # a + b
    r"|(?<=\w )[<>]=?(?= \w)"  # x > y
    r"|(?<=\b[a-z])[<>]=?(?=[a-z]\b)"  # x>y
)
_NEGATION = re.compile(r"n['’ʼ]t\b")
_CURRENCY = re.compile("[$€£¥₹₩₽]")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W\d])[.'’ʼ-](?=[^\W\d])")
NOT_JSON: Any = object()


def matches(prediction: str, references: list[str], compare: Callable[[str, str], bool]) -> bool:
    """Whether any reference compares true with the prediction. `$5` may match `5`, but never `€5`."""
    predicted = _normal_forms(prediction)
    currencies = set(_CURRENCY.findall(prediction))
    for reference in references:
        if currencies and not currencies.issuperset(_CURRENCY.findall(reference)):
            continue
        if any(map(compare, predicted, _normal_forms(reference))):
            return True
    return False


def _normal_forms(text: str) -> tuple[str, str]:
    """The words between spaces, with marks inside a word read as a break (`New-York`) and as nothing (`U.S.`)."""
    text = _with_marks_as_letters(_NEGATION.sub("nt", fold_numbers(text)))
    # Text such as an emoji has no words, and can only be itself.
    broken = " ".join(words(text) or text.split())
    without_marks = _INSIDE_A_WORD.sub("", text)
    joined = broken if without_marks == text else " ".join(words(without_marks))
    return f" {broken} ", f" {joined} "


def _with_marks_as_letters(text: str) -> str:
    """Text in which the punctuation that carries meaning is written in letters and digits."""
    if any(digit in text for digit in "0123456789"):
        for pattern, replacement in _NUMBER_MARKS:
            text = pattern.sub(replacement, text)
    text = _SUFFIX.sub(_as_letters, text)
    return _OPERATOR.sub(lambda operator: f" {_as_letters(operator)} ", text)


def _as_letters(mark: re.Match[str]) -> str:
    return "x" + mark[0].strip().encode().hex()


def parse_json(text: str) -> Any:
    """The value of JSON text, or `NOT_JSON`."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return NOT_JSON
