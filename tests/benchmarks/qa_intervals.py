"""How often the 95% intervals of `qa agreement` and `qa judge-calibrate` hold the true value, in seeded simulations.

The true value is the same statistic on 200,000 items. Run as `python -m tests.benchmarks.qa_intervals [RUNS]`.
"""

import sys
from collections import Counter

import numpy as np

from evalgate.qa.agreement import agreement
from evalgate.qa.judges import judge_calibrate

POPULATION = 200_000


def binary(prevalence, error):
    def draw(random, items, raters):
        return 1.0 * ((random.rand(items, 1) < prevalence) ^ (random.rand(items, raters) < error))

    return draw


def likert(random, items, raters):
    return np.clip(np.round(3 + random.randn(items, 1) + 0.7 * random.randn(items, raters)), 1, 5)


def continuous(random, items, raters):
    return 50 + 10 * random.randn(items, 1) + 5 * random.randn(items, raters)


def sparse(random, items, raters):
    return np.where(random.rand(items, raters) < 0.5, np.nan, likert(random, items, raters))


def agreement_figures(level):
    def figures(table):
        cells = ((item, rater, score) for item, own in enumerate(table.tolist()) for rater, score in enumerate(own))
        rows = [{"item_id": str(i), "reviewer_id": str(r), "value": v} for i, r, v in cells if v == v]
        result = agreement(rows, level=level)
        names = (
            "krippendorff_alpha",
            "percent_agreement",
            "cohen_kappa",
            "quadratic_kappa",
            "fleiss_kappa",
            "gwet_ac1",
        )
        found = [(result, name) for name in (names[:1] if len(np.unique(table)) > 10 else names)]
        found.append((result.per_reviewer["0"], "alpha_with_peers"))
        if icc := result.per_criterion["__default__"].icc:
            found += [(icc, "icc_1_1"), (icc, "icc_a_1")]
        return found

    return figures


def judge_figures(table):
    rows = [{"item_id": str(i), "score": a, "gold_score": b} for i, (a, b) in enumerate(table.tolist())]
    (judge,) = judge_calibrate(rows).against_gold
    names = ("accuracy", "cohen_kappa", "sensitivity", "specificity") if table.max() == 1 else ("pearson", "spearman")
    return [(judge, name) for name in (*names, "mean_bias")]


# The labels, items, raters and what is measured.
SCENARIOS = {
    "yes/no, 50 items, 2 reviewers": (binary(0.5, 0.12), 50, 2, agreement_figures("nominal")),
    "yes/no, 200 items, 3 reviewers": (binary(0.6, 0.1), 200, 3, agreement_figures("nominal")),
    "yes/no, 10% yes, 150 items, 2 reviewers": (binary(0.1, 0.03), 150, 2, agreement_figures("nominal")),
    "1 to 5, 30 items, 3 reviewers": (likert, 30, 3, agreement_figures("interval")),
    "1 to 5, ordinal, 100 items, 2 reviewers": (likert, 100, 2, agreement_figures("ordinal")),
    "1 to 5, half missing, 100 items, 5 reviewers": (sparse, 100, 5, agreement_figures("interval")),
    "continuous, 60 items, 3 reviewers": (continuous, 60, 3, agreement_figures("interval")),
    "judge, yes/no, 100 items": (binary(0.6, 0.08), 100, 2, judge_figures),
    "judge, 1 to 5, 100 items": (likert, 100, 2, judge_figures),
}


def coverage(scenario, runs, population=POPULATION):
    draw, items, raters, measure = SCENARIOS[scenario]
    random = np.random.RandomState(1)
    truth = {name: getattr(figures, name) for figures, name in measure(draw(random, population, raters))}
    held, given = Counter(), Counter()
    for _ in range(runs):
        for figures, name in measure(draw(random, items, raters)):
            if interval := figures.intervals.get(name):
                given[name] += 1
                held[name] += interval[0] <= truth[name] <= interval[1]
    return {name: held[name] / given[name] for name in given}


if __name__ == "__main__":
    everything = []
    for scenario in SCENARIOS:
        found = coverage(scenario, int(sys.argv[1]) if sys.argv[1:] else 2000)
        everything += found.values()
        print(scenario + ":", ", ".join(f"{name} {share:.1%}" for name, share in found.items()))
    print(f"{len(everything)} intervals cover {min(everything):.1%} to {max(everything):.1%}")
