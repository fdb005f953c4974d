"""How the scorers of an answer make its one score."""

from collections.abc import Mapping, Sequence
from math import fsum

# The scorers that need no reference. Any answer can satisfy them, so they say nothing about whether it is right.
GUARDS = frozenset({"json_valid", "nonempty", "no_refusal", "no_placeholder"})


def lowest_score(scores: Sequence[float | None]) -> float | None:
    """The score of a case whose scorers must all be met. It is unknown if one of them is, unless another gave 0."""
    known = [score for score in scores if score is not None]
    return min(known) if known and (len(known) == len(scores) or 0 in known) else None


def answer_score(scores: Mapping[str, float | None]) -> float | None:
    """0 if a guard fails, and otherwise the mean of the other scorers. So a guard can fail an answer, never lift it."""
    known = {name: score for name, score in scores.items() if score is not None}
    if not known:
        return None
    if any(known[name] < 1 for name in known.keys() & GUARDS):
        return 0.0
    grades = [score for name, score in known.items() if name not in GUARDS]
    return fsum(grades) / len(grades) if grades else 1.0
