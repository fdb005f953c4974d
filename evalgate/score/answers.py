"""Answers apart from their formatting: what punctuation is noise, and what changes the meaning."""

import math
import re
from collections import deque
from collections.abc import Callable
from decimal import MAX_EMAX, Context, Decimal
from typing import Any

import msgspec

from evalgate.text import fold, words

# A dash is a sign unless it joins two things, as in `10-5` or `COVID-19`.
_SIGN = r"(?<![0-9a-z\u00c0-\u052f)%-])[-−–][$€£¥]?"
_GROUPED = r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)"
# Punctuation that carries meaning is spelt out, so that it survives as part of a word.
_SPELT: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(_GROUPED), lambda found: found[0].replace(",", "")),
    (re.compile(r"(?<![\w.)])\.(?=\d)"), "0."),
    (re.compile(r"(?<![\d,])(\d+),(?=\d++(?!,\d))"), r"\1comma"),
    (re.compile(r"(?<![\d/])(\d+)[/⁄](?=\d++(?!/\d))"), r"\1over"),
    (re.compile(_SIGN + r"(?=\d)"), " minus"),
    (re.compile(r"(?<=\d)\.(?=\d)"), "point"),
    (re.compile(r"(?<=\d):(?=\d)"), "colon"),
]
# As in `C++`, the grade `B-`, `2*3` and `x > 5`.
_SUFFIX = re.compile(r"(?<=[a-z])(?:\+\+?|#)(?![\w+])|(?<=\b[a-fo])[-−](?![\w-])")
_OPERATOR = re.compile(r"[≤≥≠]|[<>]=?(?= ?(?:\d|minus))|(?<=\d) ?[+*×÷^](?= ?\d)")
_CURRENCY = re.compile("[$€£¥₹₩₽]")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W\d])[.'’ʼ-](?=[^\W\d])")
_NUMBER = re.compile(
    rf"(?P<sign>{_SIGN})?(?<![0-9a-z_])(?P<digits>(?:{_GROUPED}|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?P<exponent>e[-+]?\d{1,4}\b)?(?:[/⁄](?P<divisor>[1-9]\d*))?"
)
_WIDE = Context(prec=1000, Emax=MAX_EMAX)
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
    text = fold(text)
    if any(digit in text for digit in "0123456789"):
        for pattern, spelt in _SPELT:
            text = pattern.sub(spelt, text)
    text = _SUFFIX.sub(lambda found: "x" + found[0].encode().hex(), text)
    text = _OPERATOR.sub(lambda found: f" x{found[0].strip().encode().hex()} ", text)
    joined = _INSIDE_A_WORD.sub("", text)
    # Text such as an emoji has no words, and can only be itself.
    broken = " ".join(words(text) or text.split())
    return f" {broken} ", f" {broken if joined == text else ' '.join(words(joined))} "


def last_number(text: str) -> Decimal | None:
    """Worked answers end with their result."""
    if not (numbers := deque(_NUMBER.finditer(fold(text)), maxlen=1)):
        return None
    found = numbers[0]
    sign = "-" if found["sign"] else ""
    number = _WIDE.create_decimal(sign + found["digits"].replace(",", "") + (found["exponent"] or ""))
    return _WIDE.divide(number, Decimal(found["divisor"])) if found["divisor"] else number


def same_number(a: Decimal, b: Decimal) -> bool:
    """Whole numbers must be equal; others may differ by the rounding of floating point."""
    if a == a.to_integral_value() and b == b.to_integral_value():
        return a == b
    return math.isclose(a, b, rel_tol=1e-9)


def parse_json(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return NOT_JSON
