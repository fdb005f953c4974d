"""The pack rule: which open cases block, and how much risk they add up to."""

from collections import Counter
from collections.abc import Collection, Mapping
from fractions import Fraction as Exact
from typing import Self

from pydantic import model_validator

from evalgate.model.result import Level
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
    """`severities` has every case of the pack by id. No cases at all is no evidence, and blocks."""
    if not severities:
        return Assessment(verdict="block", risk_score=0.0)
    opened = {case: severities[case] for case in sorted(open_ids) if case in severities}
    counts = Counter(opened.values())
    risk = sum(_exact(weight) * counts[name] for name, weight in policy.weights.items()) / Exact(len(severities))
    blocking = [case for case, name in opened.items() if name in policy.block_severities]
    serious = [case for case, name in opened.items() if name in SERIOUS and name not in policy.block_severities]
    by_risk: Level = "pass"
    if risk >= _exact(policy.block_threshold):
        by_risk = "block"
    elif risk >= _exact(policy.warn_threshold):
        by_risk = "warn"
    verdict: Level = "block" if blocking else "warn" if serious and by_risk == "pass" else by_risk
    rounded = int(risk * 1_000_000 + Exact(1, 2)) / 1_000_000
    return Assessment(verdict=verdict, risk_score=rounded, blocking=blocking, serious=serious, by_risk=by_risk)


def _exact(number: float) -> Exact:
    """The decimal that was written. In floats, three weights of 0.7 average less than 0.7."""
    return Exact(repr(number))
