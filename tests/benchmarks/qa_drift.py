"""False alarms and detections of `qa drift`, in seeded simulations.

Run as `python -m tests.benchmarks.qa_drift [RUNS]`.
"""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalgate.qa.drift import drift


@dataclass(frozen=True)
class Design:
    """Up to three reviewers an item, of unequal severity and care. From `onset` on, items and `r0` may change."""

    reviewers: int = 8
    batches: int = 10
    items: int = 40
    criteria: int = 1
    scale: str = "1 to 5"
    gold: bool = False
    # The standard deviation, from batch to batch, of each reviewer's severity and of the logarithm of their noise.
    mood: float = 0
    # The same for a severity that all reviewers share.
    shared_mood: float = 0
    # How many times as moody `r0` is.
    moodier: float = 1
    harder: bool = False
    rotating: bool = False
    # Reviewers' workloads and the batches' sizes differ up to tenfold.
    uneven: bool = False
    change: str | None = None

    @property
    def onset(self):
        return round(0.6 * self.batches) + 1

    def __str__(self):
        return ", ".join(f"{name}={value}" for name, value in vars(self).items() if value != getattr(Design, name))


def study(random, design):
    care = random.permutation(np.linspace(0.7, 1.4, design.reviewers))
    severity = random.permutation(np.linspace(-0.5, 0.5, design.reviewers))
    workload = random.permutation(np.geomspace(1, 10 if design.uneven else 1, design.reviewers))
    rows = []
    for batch in range(1, design.batches + 1):
        late = batch >= design.onset
        moods = design.mood * random.randn(2, design.reviewers)
        moods[:, 0] *= design.moodier
        bias = severity + moods[0] + design.shared_mood * random.randn()
        noise = care * np.exp(moods[1])
        bias[0] += 0.7 * (late and design.change == "lenient")
        team = np.arange(design.reviewers)
        if design.rotating:
            team = (team[:4] + batch // 2) % design.reviewers
        size = round(design.items * 10 ** random.uniform(-0.7, 0.3)) if design.uneven else design.items
        for item in range(size):
            # The largest of these keys are a sample weighted by workload.
            raters = team[np.argsort(-(random.rand(len(team)) ** (1 / workload[team])))[:3]]
            careless = (raters == 0) & late & (design.change == "noisy")
            for criterion, truth, scores in labels(random, design, late, bias[raters], noise[raters], careless):
                shared = {"item_id": f"{batch}-{item}", "criterion_id": f"c{criterion}", "batch_id": f"week{batch}"}
                shared["gold_score"] = int(truth) if design.gold else None
                for rater, score in zip(raters, scores, strict=True):
                    rows.append({**shared, "reviewer_id": f"r{rater}", "score": int(score)})
    return rows


def labels(random, design, late, bias, noise, careless):
    """For each criterion of one item, the truth and its reviewers' scores."""
    harder = design.harder and late
    quality, halo = random.randn() - 1.2 * harder, 0.4 * random.randn(len(bias))
    for criterion in range(design.criteria):
        if design.scale == "1 to 5":
            spread = 0.5 * noise * np.where(careless, 3, 1) * (1.6 if harder and not design.gold else 1)
            seen = 3.5 + quality + bias + halo + spread * random.randn(len(bias))
            yield criterion, np.clip(round(3.5 + quality), 1, 5), np.clip(np.round(seen), 1, 5)
        else:
            errors = np.where(careless, 0.4, noise * (0.02 if design.scale == "rare errors" else 0.08))
            yield criterion, quality > -0.6, (quality > -0.6) ^ (random.rand(len(bias)) < errors)


SMALL = [{"reviewers": 3, "batches": 4, "items": 20}, {"reviewers": 4, "batches": 3, "items": 20}]
STEADY = [
    *(Design(gold=gold, mood=mood, **size) for size in (*SMALL, {}) for gold in (True, False) for mood in (0, 0.3)),
    Design(reviewers=2, items=20, mood=0.3),
    Design(reviewers=1, items=20, mood=0.3, gold=True),
    Design(batches=2, mood=0.3, gold=True),
    Design(batches=30, items=15, mood=0.3),
    Design(reviewers=30, batches=6, items=100, mood=0.3, gold=True),
    Design(reviewers=3, batches=6, items=200, mood=0.3, gold=True),
    Design(shared_mood=0.3, gold=True),
    Design(uneven=True, mood=0.3),
    Design(uneven=True, mood=0.3, gold=True),
    Design(harder=True),
    Design(harder=True, gold=True),
    Design(harder=True, rotating=True),
    Design(criteria=3, items=15, mood=0.3),
    Design(scale="yes/no", harder=True),
    Design(scale="yes/no", harder=True, gold=True),
    Design(scale="yes/no", mood=0.5, gold=True),
    Design(scale="rare errors", gold=True, items=10),
    Design(scale="rare errors", uneven=True),
]
# The pooled variance assumes that reviewers vary about equally.
ONE_MOODY = [Design(mood=0.15, moodier=3, gold=True, batches=batches) for batches in (4, 10)]
DRIFTING = [
    Design(change="lenient", gold=True),
    Design(change="lenient"),
    Design(change="noisy"),
    Design(change="noisy", scale="yes/no", gold=True),
    Design(change="noisy", scale="yes/no"),
    Design(change="lenient", gold=True, items=80),
    Design(change="lenient", gold=True, mood=0.15),
    Design(change="lenient", gold=True, mood=0.3),
    Design(change="lenient", gold=True, mood=0.3, batches=30),
    Design(change="lenient", gold=True, reviewers=3, batches=4, items=50),
]


class Rates(NamedTuple):
    """Shares of studies."""

    any_warning: float
    r0_warned: float
    r0_in_doubt: float
    onset_right: float
    others_warned: float
    untested: float


def rates(design, runs):
    random, outcomes = np.random.RandomState(3), []
    for _ in range(runs):
        result = drift(study(random, design))
        began = {name: reviewer.began_at for name, reviewer in result.reviewer_drift.items() if reviewer.began_at}
        on_time = "r0" in began and abs(int(began["r0"].removeprefix("week")) - design.onset) <= 1
        in_doubt = "r0" in result.doubtful_reviewers()
        others = bool(began.keys() - {"r0"})
        outcomes.append(
            (bool(result.batch_warnings), "r0" in began, in_doubt, on_time, others, not result.tested_reviewers())
        )
    return Rates(*np.mean(outcomes, axis=0))


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    for design in STEADY + ONE_MOODY:
        shares = rates(design, runs)
        print(f"steady ({design}): false alarms {shares.any_warning:.1%}, too little to test {shares.untested:.0%}")
    for design in DRIFTING:
        shares = rates(design, runs)
        print(
            f"drifting ({design}): found {shares.r0_warned:.0%}, inconclusive {shares.r0_in_doubt:.0%}, "
            f"onset within a batch {shares.onset_right:.0%}, others blamed {shares.others_warned:.1%}"
        )
