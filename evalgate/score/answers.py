"""Answers apart from their formatting: what punctuation is noise, and what changes the meaning."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from evalgate.score.numbers import GROUPED, SIGN, fold_numbers
from evalgate.text import words

# Punctuation that carries meaning is spelt out, so that it survives as part of a word.
_SPELT: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(GROUPED), lambda found: found[0].replace(",", "")),
    (re.compile(r"(?<![\w.)])\.(?=\d)"), "0."),
    (re.compile(r"(?<![\d,])(\d+),(?=\d++(?!,\d))"), r"\1comma"),
    (re.compile(r"(?<![\d/])(\d+)[/⁄](?=\d++(?!/\d))"), r"\1over"),
    (re.compile(SIGN + r"(?=\d)"), " minus"),
    (re.compile(r"(?<=\d)\.(?=\d)"), "point"),
    (re.compile(r"(?<=\d):(?=\d)"), "colon"),
]
# As in `C++`, the grade `B-`, `2*3` and `x > 5`.
_SUFFIX = re.compile(r"(?<=[a-z])(?:\+\+?|#)(?![\w+])|(?<=\b[a-fo])[-−](?![\w-])")
_OPERATOR = re.compile(
    r"[≤≥≠±√]|[<>]=?(?= ?(?:\d|minus))|(?<=\d) ?[*×÷^](?= ?(?:\d|minus))"
    r"|(?<![\w)-])[-−](?=[b-hj-z]\b)|(?<=\w) ?(?:\+|!=)(?= ?\w)|(?<=\w )[<>]=?(?= \w)|(?<=\b[a-z])[<>]=?(?=[a-z]\b)"
)
_NEGATION = re.compile(r"n['’ʼ]t\b")
_CURRENCY = re.compile("[$€£¥₹₩₽]")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W\d])[.'’ʼ-](?=[^\W\d])")
NOT_JSON: Any = object()


def matches(prediction: str, references: list[str], compare: Callable[[str, str], bool]) -> bool:
    """Whether any reference compares true with the prediction. `$5` may match `5`, but never `€5`."""
    predicted, currencies = _spellings(prediction), set(_CURRENCY.findall(prediction))
    return any(
        any(map(compare, predicted, _spellings(reference)))
        for reference in references
        if not currencies or currencies.issuperset(_CURRENCY.findall(reference))
    )


def _spellings(text: str) -> tuple[str, str]:
    """The words between spaces, with marks inside a word read as a break (`New-York`) and as nothing (`U.S.`)."""
    text = _NEGATION.sub("nt", fold_numbers(text))
    if any(digit in text for digit in "0123456789"):
        for pattern, spelt in _SPELT:
            text = pattern.sub(spelt, text)
    text = _SUFFIX.sub(lambda found: "x" + found[0].encode().hex(), text)
    text = _OPERATOR.sub(lambda found: f" x{found[0].strip().encode().hex()} ", text)
    joined = _INSIDE_A_WORD.sub("", text)
    # Text such as an emoji has no words, and can only be itself.
    broken = " ".join(words(text) or text.split())
    return f" {broken} ", f" {broken if joined == text else ' '.join(words(joined))} "


def parse_json(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return NOT_JSON
