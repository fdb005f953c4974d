"""False alarms and detections of `qa drift`, in seeded simulations of 8 reviewers over 10 batches.

Run as `python -m tests.benchmarks.qa_drift [RUNS]`.
"""

import sys

import numpy as np

from evalgate.qa.drift import drift

REVIEWERS, BATCHES, ONSET = 8, 10, 7


def study(random, *, scale="1 to 5", gold=False, harder=False, rotating=False, change=None, items=40, criteria=1):
    """Three reviewers an item, of unequal severity and care. From `ONSET` on, items and `r0` may change."""
    care = np.linspace(0.7, 1.4, REVIEWERS)[random.permutation(REVIEWERS)]
    severity, rows = np.linspace(-0.5, 0.5, REVIEWERS)[random.permutation(REVIEWERS)], []
    for batch in range(1, BATCHES + 1):
        late = batch >= ONSET
        for item in range(items):
            team = np.arange(REVIEWERS)
            if rotating:
                team = (team[:4] + batch // 2) % REVIEWERS
            raters = random.permutation(team)[:3]
            drifting = (raters == 0) & late
            quality, halo = random.randn() - 1.2 * (harder and late), 0.4 * random.randn(3)
            spread = 0.5 * care[raters] * (1.6 if harder and late and not gold else 1)
            for criterion in range(criteria):
                if scale == "1 to 5":
                    noise = spread * random.randn(3) * np.where(drifting & (change == "noisy"), 3, 1)
                    seen = 3.5 + quality + severity[raters] + halo + noise + 0.7 * drifting * (change == "lenient")
                    truth, scores = np.clip(round(3.5 + quality), 1, 5), np.clip(np.round(seen), 1, 5)
                else:
                    usual = 0.02 if scale == "rare errors" else 0.08
                    errors = np.where(drifting & (change == "noisy"), 0.4, care[raters] * usual)
                    truth = quality > -0.6
                    scores = truth ^ (random.rand(3) < errors)
                shared = {"item_id": f"{batch}-{item}", "criterion_id": f"c{criterion}", "batch_id": f"week{batch}"}
                shared["gold_score"] = int(truth) if gold else None
                rows += [
                    {**shared, "reviewer_id": f"r{r}", "score": int(s)} for r, s in zip(raters, scores, strict=True)
                ]
    return rows


STEADY = [
    {},
    {"gold": True},
    {"harder": True},
    {"harder": True, "gold": True},
    {"rotating": True, "harder": True},
    {"criteria": 3, "items": 15},
    {"scale": "yes/no", "harder": True},
    {"scale": "yes/no", "harder": True, "gold": True},
    {"scale": "rare errors", "gold": True, "items": 10},
]
DRIFTING = [
    {"change": "lenient"},
    {"change": "lenient", "gold": True},
    {"change": "noisy"},
    {"change": "noisy", "scale": "yes/no"},
    {"change": "noisy", "scale": "yes/no", "gold": True},
]


def rates(options, runs):
    """The shares of studies with any warning, one on `r0`, its onset right to a batch, and one on others."""
    random, outcomes = np.random.RandomState(3), []
    for _ in range(runs):
        result = drift(study(random, **options))
        began = {name: one.began_at for name, one in result.reviewer_drift.items() if one.began_at}
        on_time = "r0" in began and abs(int(began["r0"].removeprefix("week")) - ONSET) <= 1
        outcomes.append((bool(result.batch_warnings), "r0" in began, on_time, bool(began.keys() - {"r0"})))
    return np.mean(outcomes, axis=0)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    for options in STEADY:
        print(f"steady {options}: false alarms {rates(options, runs)[0]:.1%}")
    for options in DRIFTING:
        _, found, on_time, others = rates(options, runs)
        print(f"drifting {options}: found {found:.0%}, onset within a batch {on_time:.0%}, others blamed {others:.1%}")
