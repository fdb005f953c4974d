"""The corrected pass rate against the judge alone and the gold sample alone, in seeded simulations.

Run as `python -m tests.benchmarks.qa_pass_rate [RUNS]`.
"""

import sys

import numpy as np

from evalgate.stats.prevalence import prediction_powered, rogan_gladen

# The true pass rate, the judge's sensitivity and specificity, items, items with gold, and whether drawn by class.
SCENARIOS = [
    (0.7, 0.95, 0.7, 2000, 100, False),
    (0.5, 0.75, 0.92, 1000, 50, False),
    (0.9, 0.85, 0.8, 2000, 150, False),
    (0.6, 0.98, 0.85, 5000, 300, False),
    (0.7, 0.95, 0.7, 2000, 100, True),
    (0.85, 0.85, 0.9, 2000, 200, True),
]


def simulate(scenario, runs):
    """The root mean square errors of the judge, the gold sample and the correction, and the interval's coverage."""
    rate, sensitivity, specificity, items, labelled, by_class = scenario
    random, estimates, held = np.random.RandomState(2), [], 0
    for _ in range(runs):
        gold = 1.0 * (random.rand(items) < rate)
        if by_class:
            gold[:labelled] = np.arange(labelled) % 2
        judged = 1.0 * (random.rand(items) < np.where(gold, sensitivity, 1 - specificity))
        correct = rogan_gladen if by_class else prediction_powered
        value, (low, high) = correct(judged[:labelled], gold[:labelled], judged[labelled:])
        estimates.append((judged[labelled * by_class :].mean(), gold[:labelled].mean(), value))
        held += low <= rate <= high
    return *np.sqrt(((np.array(estimates) - rate) ** 2).mean(axis=0)), held / runs


if __name__ == "__main__":
    for scenario in SCENARIOS:
        judge, human, corrected, held = simulate(scenario, int(sys.argv[1]) if sys.argv[1:] else 4000)
        print(f"{scenario}: judge {judge:.3f}, gold sample {human:.3f}, corrected {corrected:.3f}, coverage {held:.1%}")
