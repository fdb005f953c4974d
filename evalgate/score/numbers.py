"""The number that an answer gives, read whole: its last digits alone would make `2,5` equal `1,5`."""

import math
import re
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext

from evalgate.text import fold

# A dash is a sign unless it joins two things, as in `10-5` or `COVID-19`.
SIGN = r"(?<![0-9a-z\u00c0-\u052f)%-])[-−–][$€£¥]?"
# In thousands, or in lakhs and crores.
GROUPED = r"(?<![\d.,])[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})(?!,?\d)"

_RAISED = re.compile(r"(?<=\d)(?=[⁻⁰¹²³⁴-⁹])")
_BEFORE_A_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_LATEX_FRACTION = re.compile(r"(\d)?\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_LATEX_COMMA = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d)")
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_POWER = r"[-+−]?\d{1,4}(?!\d)"
_NUMBER = re.compile(
    # The power of a unit, as in `m^2`, which is no number.
    rf"(?P<unit>(?<=[a-z])\^[{{(]?{_POWER})"
    rf"|(?P<sign>{SIGN})?(?<![0-9a-z_])(?:"
    # `1,250.5` and `1 250,5`
    rf"(?P<grouped>(?:{GROUPED}|(?<![\d.,])[1-9]\d{{0,2}}(?: \d{{3}})+(?![\d/⁄]|,\d{{3}}))(?:[.,]\d+)?)"
    # `1.250,5`
    r"|(?P<dotted>[1-9]\d{0,2}(?:\.\d{3})+,\d+)"
    # A time, a date or a version.
    r"|(?P<compound>\d+(?::\d+)+|\d+(?P<mark>[-/.,])\d+(?:(?P=mark)\d+)+)"
    # `2`, `2.5`, `.5`, and the start of `2 1/2`
    r"|(?:(?P<whole>\d+) (?=\d+[/⁄][1-9]))?(?P<plain>\d+(?:[.,]\d+)?|(?<![\w.])\.\d+))"
    # `e3`, `× 10^3` and `^3`
    rf"(?:(?:e| ?(?:[x×*·]|\\times|\\cdot) ?10\^[{{(]?)(?P<exponent>{_POWER})|\^[{{(]?(?P<power>{_POWER}))?"
    r"(?:[/⁄](?P<divisor>[1-9]\d*))?"
    rf"(?: (?P<scale>{'|'.join(_SCALES)})\b)?"
)
_WIDE = Context(prec=1000, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])


def fold_numbers(text: str) -> str:
    """`fold`, except that `10²` does not become `102`, nor `1½` become `11/2`."""
    return fold(text if text.isascii() else _BEFORE_A_FRACTION.sub(" ", _RAISED.sub("^", text)))


def first_number(text: str) -> Decimal | str | None:
    matches = _matches(text)
    return _read(matches[0]) if matches else None


def last_number(text: str) -> Decimal | str | None:
    matches = _matches(text)
    return _read(matches[-1]) if matches else None


def _matches(text: str) -> list[re.Match[str]]:
    text = _LATEX_COMMA.sub(",", _LATEX_FRACTION.sub(_slashed, fold_numbers(text)))
    return [match for match in _NUMBER.finditer(text) if not match["unit"]]


def _read(match: re.Match[str]) -> Decimal | str:
    """What is no quantity, such as a time, a date or `0^0`, stays text."""
    if match["compound"]:
        return match[0]
    number = _value(match)
    return number if number.is_finite() else match[0]


def _value(match: re.Match[str]) -> Decimal:
    with localcontext(_WIDE):
        number = Decimal(_digits(match))
        if match["power"]:
            number **= _integer(match["power"])
        number = number.scaleb(_integer(match["exponent"]))
        number /= Decimal(match["divisor"] or 1)
        number += Decimal(match["whole"] or 0)
        number = number.scaleb(_SCALES.get(match["scale"], 0))
        return -number if match["sign"] else number


def _slashed(fraction: re.Match[str]) -> str:
    whole, above, below = fraction.groups()
    return f"{whole} {above}/{below}" if whole else f"{above}/{below}"


def _digits(match: re.Match[str]) -> str:
    """The digits with no marks between thousands, and a point before the decimals."""
    grouped = match["grouped"]
    if grouped:
        return grouped.replace(" " if " " in grouped else ",", "").replace(",", ".")
    return (match["plain"] or match["dotted"].replace(".", "")).replace(",", ".")


def _integer(written: str | None) -> int:
    return int((written or "0").replace("−", "-"))


def same_number(a: Decimal | str, b: Decimal | str) -> bool:
    """Whole numbers must be equal; others may differ by the rounding of floating point."""
    if isinstance(a, str) or isinstance(b, str):
        return a == b
    if a == a.to_integral_value() and b == b.to_integral_value():
        return a == b
    return math.isclose(a, b, rel_tol=1e-9)
