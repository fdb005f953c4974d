"""The pack rule: which open cases block, and how much risk they add up to."""

from collections import Counter
from collections.abc import Collection, Mapping
from fractions import Fraction as Exact
from typing import Self

from pydantic import model_validator

from evalgate.model.result import Level, worst_level
from evalgate.model.severity import SEVERITIES, Severity
from evalgate.validation import Closed, Fraction, Invalid, Model

WEIGHTS: dict[Severity, float] = {"critical": 1.0, "high": 0.7, "medium": 0.4, "low": 0.2, "info": 0.05}
SERIOUS = ("critical", "high")


class RiskPolicy(Closed):
    """Every pack holds these in full, so that a gate in another language needs no numbers of its own."""

    weights: dict[Severity, Fraction] = WEIGHTS
    block_severities: tuple[Severity, ...] = ("critical",)
    warn_threshold: Fraction = 0.35
    block_threshold: Fraction = 0.65

    @model_validator(mode="after")
    def _require_every_weight(self) -> Self:
        if len(self.weights) < len(SEVERITIES):
            raise Invalid("`weights` is incomplete", "Give a weight for each of " + ", ".join(SEVERITIES), "weights")
        return self


class Assessment(Model):
    """`blocking` are the open cases at a blocking severity; `serious` the other open high and critical ones."""

    verdict: Level
    risk_score: float
    blocking: list[str] = []
    serious: list[str] = []
    # What the two thresholds alone say.
    by_risk: Level = "pass"


def assess(severities: Mapping[str, str], open_ids: Collection[str], policy: RiskPolicy) -> Assessment:
    """Judge the open cases. `severities` has every case of the pack by id; none at all is no evidence, and blocks."""
    if not severities:
        return Assessment(verdict="block", risk_score=0.0)
    open_cases = {case: severities[case] for case in sorted(open_ids) if case in severities}
    counts = Counter(open_cases.values())
    open_weight = sum(_exact(weight) * counts[severity] for severity, weight in policy.weights.items())
    risk = Exact(open_weight, len(severities))
    by_risk = _level_of_risk(risk, policy)

    blocking, serious = [], []
    levels = [by_risk]
    for case, severity in open_cases.items():
        if severity in policy.block_severities:
            blocking.append(case)
            levels.append("block")
        elif severity in SERIOUS:
            serious.append(case)
            levels.append("warn")
    return Assessment(
        verdict=worst_level(levels), risk_score=_rounded(risk), blocking=blocking, serious=serious, by_risk=by_risk
    )


def _level_of_risk(risk: Exact, policy: RiskPolicy) -> Level:
    if risk >= _exact(policy.block_threshold):
        return "block"
    return "warn" if risk >= _exact(policy.warn_threshold) else "pass"


def _rounded(risk: Exact) -> float:
    """To six places, with a half going up."""
    return int(risk * 1_000_000 + Exact(1, 2)) / 1_000_000


def _exact(number: float) -> Exact:
    """The decimal that was written. In floats, three weights of 0.7 average less than 0.7."""
    return Exact(repr(number))
