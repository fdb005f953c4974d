"""The number that an answer gives, read whole: its last digits alone would make `2,5` equal `1,5`."""

import math
import re
from collections import deque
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
    rf"(?P<unit>(?<=[a-z])\^[{{(]?{_POWER})"
    rf"|(?P<sign>{SIGN})?(?<![0-9a-z_])(?:"
    rf"(?P<grouped>(?:{GROUPED}|(?<![\d.,])[1-9]\d{{0,2}}(?: \d{{3}})+(?![\d/⁄]|,\d{{3}}))(?:[.,]\d+)?)"
    r"|(?P<dotted>[1-9]\d{0,2}(?:\.\d{3})+,\d+)"
    r"|(?P<compound>\d+(?::\d+)+|\d+(?P<mark>[-/.,])\d+(?:(?P=mark)\d+)+)"
    r"|(?:(?P<whole>\d+) (?=\d+[/⁄][1-9]))?(?P<plain>\d+(?:[.,]\d+)?|(?<![\w.])\.\d+))"
    rf"(?:(?:e| ?(?:[x×*·]|\\times|\\cdot) ?10\^[{{(]?)(?P<exponent>{_POWER})|\^[{{(]?(?P<power>{_POWER}))?"
    r"(?:[/⁄](?P<divisor>[1-9]\d*))?"
    rf"(?: (?P<scale>{'|'.join(_SCALES)})\b)?"
)
_WIDE = Context(prec=1000, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])


def fold_numbers(text: str) -> str:
    """`fold`, except that `10²` does not become `102`, nor `1½` become `11/2`."""
    return fold(text if text.isascii() else _BEFORE_A_FRACTION.sub(" ", _RAISED.sub("^", text)))


def last_number(text: str) -> Decimal | str | None:
    """Worked answers end with their result. What is no quantity, such as a time, a date or `0^0`, stays text."""
    text = _LATEX_COMMA.sub(",", _LATEX_FRACTION.sub(_slashed, fold_numbers(text)))
    if not (numbers := deque((found for found in _NUMBER.finditer(text) if not found["unit"]), maxlen=1)):
        return None
    found = numbers[0]
    if found["compound"]:
        return found[0]
    with localcontext(_WIDE):
        number = Decimal(_digits(found))
        if found["power"]:
            number **= _integer(found["power"])
        number = number.scaleb(_integer(found["exponent"])) / Decimal(found["divisor"] or 1)
        number = (number + Decimal(found["whole"] or 0)).scaleb(_SCALES.get(found["scale"], 0))
        if not number.is_finite():
            return found[0]
        return -number if found["sign"] else number


def _slashed(fraction: re.Match[str]) -> str:
    whole, above, below = fraction.groups()
    return f"{whole} {above}/{below}" if whole else f"{above}/{below}"


def _digits(found: re.Match[str]) -> str:
    """With no marks between thousands, and a point before the decimals."""
    if grouped := found["grouped"]:
        return grouped.replace(" " if " " in grouped else ",", "").replace(",", ".")
    return (found["plain"] or found["dotted"].replace(".", "")).replace(",", ".")


def _integer(written: str | None) -> int:
    return int((written or "0").replace("−", "-"))


def same_number(a: Decimal | str, b: Decimal | str) -> bool:
    """Whole numbers must be equal; others may differ by the rounding of floating point."""
    if isinstance(a, str) or isinstance(b, str) or (a == a.to_integral_value() and b == b.to_integral_value()):
        return a == b
    return math.isclose(a, b, rel_tol=1e-9)
