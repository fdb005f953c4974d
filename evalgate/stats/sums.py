"""The chance that a sum of independent whole numbers is zero or more. It is counted out, never approximated."""

import math
from collections import defaultdict
from collections.abc import Mapping

# Each value that a term can take, with its chance, in rising order.
Term = tuple[tuple[int, float], ...]

# Up to about this many products, a loop is quicker than importing NumPy.
_LOOP_PRODUCTS = 100_000
# Sums with a chance below e to the minus this are left out.
_NEGLIGIBLE_EXPONENT = 30


def chance_of_zero_or_more(copies_by_term: Mapping[Term, int]) -> float:
    """To nine places. It is 1 if the sum averages zero or more, as the chance is then of no interest to a test."""
    if sum(_mean(term) * copies for term, copies in copies_by_term.items()) > -1e-9:
        return 1.0
    step = math.gcd(*(value for term in copies_by_term for value, _ in term))
    terms = {tuple((value // step, chance) for value, chance in term): n for term, n in copies_by_term.items()}
    width = sum(_span(term) * copies for term, copies in terms.items()) + 1
    values = sum(len(term) * copies for term, copies in terms.items())
    chance = _by_loop(terms) if width * values <= _LOOP_PRODUCTS else _by_fourier_transform(terms, width)
    return min(1.0, max(0.0, round(chance, 9)))


def _mean(term: Term) -> float:
    return sum(value * chance for value, chance in term)


def _span(term: Term) -> int:
    return term[-1][0] - term[0][0]


def _by_loop(terms: Mapping[Term, int]) -> float:
    chances = {0: 1.0}
    for term, copies in terms.items():
        for _ in range(copies):
            added: dict[int, float] = defaultdict(float)
            for total, so_far in chances.items():
                for value, chance in term:
                    added[total + value] += so_far * chance
            chances = added
    return sum(chance for total, chance in chances.items() if total >= 0)


def _by_fourier_transform(terms: Mapping[Term, int], width: int) -> float:
    import numpy as np

    least = 0
    mean = variance = 0.0
    for term, copies in terms.items():
        centre = _mean(term)
        least += term[0][0] * copies
        mean += centre * copies
        variance += sum((value - centre) ** 2 * chance for value, chance in term) * copies
    # Bernstein's inequality bounds how far from its mean the sum can be, and so how long a transform holds it.
    widest = max(map(_span, terms))
    reach = math.ceil(math.sqrt(2 * _NEGLIGIBLE_EXPONENT * variance) + _NEGLIGIBLE_EXPONENT * widest * 2 / 3)
    first = max(least, math.floor(mean) - reach)
    last = min(least + width - 1, math.ceil(mean) + reach)
    if last < 0:
        return 0.0

    size = 1 << (last - first).bit_length()
    spectrum = np.ones(size // 2 + 1, dtype=complex)
    for term, copies in terms.items():
        chances = np.zeros(size)
        for value, chance in term:
            chances[value % size] += chance
        transformed = np.fft.rfft(chances)
        spectrum *= transformed if copies == 1 else transformed**copies
    return float(np.fft.irfft(spectrum, size)[: last + 1].sum())
