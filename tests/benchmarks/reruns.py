"""What `evalgate.settle` catches and what it costs, with the real reruns' chances of passing.

python -m tests.benchmarks.reruns [--draws N] [--seed N] [--cases N] [--baseline-trials N] [--only CHANGE] [--simulated]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy import stats

import evalgate
from tests.benchmarks.detection import DATA, FIT, gate_blocks, repeated_runs, t_test_blocks

COLUMNS = ("Block", "Warn", "Pass", "Extra trials", "Extra calls", "Paired t", "Gate, three runs")


def fitted(scores):
    """Each real case's passes, their number of trials, and the beta distribution of the chances behind them."""
    trials = scores.shape[1]
    passes = (scores >= 0.75).sum(axis=1)
    prior = stats.fit(stats.betabinom, passes, {"n": (trials, trials), "a": (0.01, 5), "b": (0.01, 5)}, optimizer=FIT)
    return passes, trials, prior.params.a, prior.params.b


def with_some(chances, stable, how_many, chance, random):
    changed = chances.copy()
    changed[random.choice(np.flatnonzero(stable), how_many, replace=False)] = chance
    return changed


# Each gives the chances on the head. A case is stable if it never failed in the real reruns.
CHANGES = {
    "nothing": lambda chances, stable, random: chances,
    "one breaks": lambda chances, stable, random: with_some(chances, stable, 1, 0, random),
    "three break": lambda chances, stable, random: with_some(chances, stable, 3, 0, random),
    "three pass half": lambda chances, stable, random: with_some(chances, stable, 3, 0.5, random),
    "flaky halve": lambda chances, stable, random: np.where(stable, chances, chances / 2),
    "any fails at 5%": lambda chances, stable, random: chances * 0.95,
    "any fails at 20%": lambda chances, stable, random: chances * 0.8,
    "both 10% worse": lambda chances, stable, random: chances * 0.9,
}


def system(chances, random):
    def evaluate(wanted):
        trials = wanted or dict.fromkeys(range(len(chances)), 1)
        ids = [int(id) for id, number in trials.items() for _ in range(number)]
        passes = random.random(len(ids)) < chances[ids]
        return [{"id": str(id), "passed": passed} for id, passed in zip(ids, passes.tolist(), strict=True)]

    return evaluate


def as_rows(passes):
    return [
        {"id": str(id), "trial": trial, "passed": passed}
        for id, trials in enumerate(passes.tolist())
        for trial, passed in enumerate(trials)
    ]


def figures(verdict, cases):
    reruns = verdict.suites[0].reruns
    return [*(verdict.verdict == level for level in ("block", "warn", "pass")), reruns.trials / cases, reruns.calls]


def one_change(real, change, options, seed):
    random = np.random.default_rng([options.seed, *seed])
    passes, trials, a, b = real
    chosen = random.choice(passes, options.cases)
    chances = random.beta(a + chosen, b + trials - chosen)
    on_head = CHANGES[change](chances, chosen == trials, random)
    on_base = on_head if change == "both 10% worse" else chances
    baseline = random.random((options.cases, options.baseline_trials)) < chances[:, None]
    three_runs = random.random((options.cases, 3)) < on_head[:, None]
    rerun = system(on_head, random)

    def head(wanted):
        return rerun(wanted) if wanted else as_rows(three_runs[:, :1])

    verdict = evalgate.settle(as_rows(baseline), head, system(on_base, random))
    baseline, three_runs = baseline.astype(float), three_runs.astype(float)
    others = [t_test_blocks(baseline, three_runs[:, :1]), gate_blocks(baseline, three_runs)]
    return [*figures(verdict, options.cases), *map(bool, others)]


# The cases that a change harms, and by how much it lowers their score or the first criterion, on the logistic scale.
SIMULATED = {
    "nothing": (0, 0, 0),
    "one case's score collapses": (1, 8, 0),
    "every score slips": (100, 0.5, 0),
    "one criterion collapses in three cases": (3, 0, 8),
    "one criterion slips everywhere": (100, 0, 1),
}


def simulated(group_size, change, options, seed):
    """100 cases with continuous scores and five criteria that are met or not. A group shares most of its luck."""
    random = np.random.default_rng([options.seed, *seed])
    levels = random.normal([2] + [3] * 5, [1.5] + [2] * 5, size=(100, 6))
    harmed, of_score, of_criterion = SIMULATED[change]
    lowered = levels.copy()
    lowered[np.argsort(-levels[:, 1 if of_criterion else 0])[:harmed], :2] -= [of_score, of_criterion]

    def evaluate(levels, wanted):
        rows = []
        for trial in range(max(wanted.values()) if wanted else 1):
            shared = np.repeat(random.normal(size=(100 // group_size, 6)), group_size, axis=0)
            values = (levels + 0.6 * shared + 0.4 * random.normal(size=levels.shape)).tolist()
            for id in range(100) if wanted is None else [int(id) for id in wanted if trial < wanted[id]]:
                row = {"id": str(id), "trial": trial, "score": round(1 / (1 + np.exp(-values[id][0])), 4)}
                row["criteria"] = {f"k{index}": float(value > 0) for index, value in enumerate(values[id][1:])}
                rows.append(row | {"group": f"g{id // group_size}" if group_size > 1 else None})
        return rows

    baseline = evaluate(levels, dict.fromkeys(map(str, range(100)), options.baseline_trials))
    return figures(evalgate.settle(baseline, partial(evaluate, lowered), partial(evaluate, levels)), 100)


def print_row(change, name, means):
    cells = [
        f"{mean:.1f}" if column == "Extra calls" else f"{mean:.1%}"
        for column, mean in zip(COLUMNS, means, strict=False)
    ]
    print(f"| {change} | {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--baseline-trials", type=int, default=4)
    parser.add_argument("--only", action="append")
    parser.add_argument("--simulated", action="store_true")
    options = parser.parse_args()
    draw, changes, sets = simulated, SIMULATED, {"no groups": 1, "groups of 5": 5}
    if not options.simulated:
        draw, changes = one_change, CHANGES
        sets = {name: fitted(scores) for name, scores in repeated_runs(DATA / "runs")}

    print(f"| Change | Set | {' | '.join(COLUMNS)} |\n" + "| --- " * (2 + len(COLUMNS)) + "|")
    with ProcessPoolExecutor() as pool:
        for change in options.only or changes:
            means = []
            for number, (name, real) in enumerate(sets.items()):
                seeds = [(list(changes).index(change), number, each) for each in range(options.draws)]
                means.append(np.mean(list(pool.map(partial(draw, real, change, options), seeds, chunksize=5)), axis=0))
                print_row(change, name, means[-1])
            print_row(change, "all", np.mean(means, axis=0))


if __name__ == "__main__":
    main()
