"""Confidence intervals that several parts share."""

import math
from statistics import NormalDist

Z95 = NormalDist().inv_cdf(0.975)


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """The 95% score interval for a proportion (Wilson, 1927). With no trials it is all of 0 to 1."""
    centre = (successes + Z95**2 / 2) / (trials + Z95**2)
    spread = successes * (trials - successes) / trials if trials else 0.0
    half = Z95 * math.sqrt(spread + Z95**2 / 4) / (trials + Z95**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def t95(freedom: int) -> float:
    """The 97.5% point of Student's t: exact for 1 and 2 degrees of freedom, else Abramowitz and Stegun 26.7.5."""
    if freedom <= 2:
        return math.tan(math.pi * 0.475) if freedom == 1 else 0.95 / math.sqrt(2 * 0.975 * 0.025)
    z = Z95
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))
