"""How often the gate blocks noise and how often it blocks harm, beside the paired t-test and McNemar's test.

python -m tests.benchmarks.detection [--draws N] [--seed N] [--only TABLE]
"""

import argparse
import json
import os
import tempfile
from collections import Counter, defaultdict
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import optimize, stats

import evalgate
from evalgate.files.records import read_records

DATA = Path(os.environ.get("EVALGATE_REFERENCE_DATA", Path(__file__).parents[3] / "shared" / "data"))
LEVEL = 0.05
TAGS, CRITERIA = 20, 10
FIT = partial(optimize.differential_evolution, rng=1)


def rows(scores, groups=None, criteria=None):
    """With `criteria`, an array of cases by trials by criteria, the cases also have one of 20 tags each."""
    made = []
    for case, trials in enumerate(scores.tolist()):
        for trial, score in enumerate(trials):
            row = {"id": f"case-{case}", "trial": trial, "score": score, "group": groups and f"group-{case // groups}"}
            if criteria is not None:
                row["tags"] = [f"tag-{case % TAGS}"]
                row["criteria"] = {f"k{index}": value for index, value in enumerate(criteria[case, trial].tolist())}
            made.append(row)
    return made


def verdict(base, head, groups=None, criteria=None):
    """`criteria` has the trials of both sides, the baseline's first."""
    sides = (None, None) if criteria is None else np.split(criteria, [base.shape[1]], axis=1)
    return evalgate.compare(rows(base, groups, sides[0]), rows(head, groups, sides[1])).verdict


def gate_blocks(base, head, groups=None):
    return verdict(base, head, groups) == "block"


def noisy_criteria(random, cases, trials, groups=None):
    """Ten criteria that nothing changes, each with noise of its own. Half are met or not, and half are continuous."""
    each = [np.hstack(unchanged(random, cases, trials - 1, 1, index % 2, groups)) for index in range(CRITERIA)]
    return np.stack(each, axis=2)


def t_test_blocks(base, head):
    """One-sided, which is twice as sensitive as the usual form, on the mean of all baseline trials."""
    drop = base.mean(axis=1) - head.mean(axis=1)
    return drop.any() and stats.ttest_1samp(drop, 0, alternative="greater").pvalue <= LEVEL


def mcnemar_blocks(base, head):
    """Exact and one-sided, against one baseline trial, as it takes no more."""
    broke, mended = int((base[:, 0] > head[:, 0]).sum()), int((base[:, 0] < head[:, 0]).sum())
    return broke > 0 and stats.binomtest(broke, broke + mended, alternative="greater").pvalue <= LEVEL


def repeated_runs(folder):
    for path in sorted(folder.glob("*.jsonl*")):
        trials = defaultdict(list)
        for _, record in read_records(path):
            trials[record["id"]].append(record["score"])
        yield path.name.partition(".")[0], np.array(list(trials.values()))


# Each takes the random generator and every case's mean over all trials, and says which head trials fail.
HARMS = {
    "nothing changed": lambda random, mean: [],
    "3 stable cases break": lambda random, mean: random.choice(np.flatnonzero(mean == 1), 3, replace=False),
    "half of flaky passes fail": lambda random, mean: (mean < 1) & (random.random(len(mean)) < 0.5),
    "any pass fails at 5%": lambda random, mean: random.random(len(mean)) < 0.05,
}


def block_rates(scores, harm, draws, random):
    """Of evalgate, of evalgate with tags and criteria, of the t-test and of McNemar's."""
    blocked = []
    for _ in range(draws):
        drawn = random.permuted(scores[random.choice(len(scores), min(100, len(scores)), replace=False)], axis=1)
        head, base = drawn[:, :1].copy(), drawn[:, 1:]
        head[HARMS[harm](random, drawn.mean(axis=1))] = 0
        with_parts = verdict(base, head, None, noisy_criteria(random, *drawn.shape)) == "block"
        blocked.append([gate_blocks(base, head), with_parts, t_test_blocks(base, head), mcnemar_blocks(base, head)])
    return np.mean(np.array(blocked, dtype=bool), axis=0)


def pass_chances(scores, random):
    """100 cases' chances of passing, drawn so that one that never failed in its few real trials still can."""
    trials = scores.shape[1]
    passes = (scores >= 0.75).sum(axis=1)
    prior = stats.fit(stats.betabinom, passes, {"n": (trials, trials), "a": (0.01, 5), "b": (0.01, 5)}, optimizer=FIT)
    while True:
        chosen = random.choice(passes, 100)
        yield random.beta(prior.params.a + chosen, prior.params.b + trials - chosen)


def verdicts_of_reruns(runs, base_trials, head_trials, draws, random):
    verdicts = Counter()
    for chances in runs:
        for chance in islice(chances, draws):
            trials = (random.random((len(chance), base_trials + head_trials)) < chance[:, None]).astype(float)
            verdicts[verdict(*np.split(trials, [base_trials], axis=1))] += 1
    return shares(verdicts)


def shares(verdicts):
    return " | ".join(f"{verdicts[level] / verdicts.total():.1%}" for level in ("pass", "warn", "block"))


def unchanged(random, cases, base_trials, head_trials, graded=False, groups=None):
    """Trials of one system. In a group, every case shares one shock on each trial."""
    trials = base_trials + head_trials
    noise = random.normal(size=(cases, trials))
    if groups:
        noise = 0.6 * noise + 0.8 * np.repeat(random.normal(size=(cases // groups, trials)), groups, axis=0)
    latent = random.normal(1.5, 2, size=(cases, 1)) + noise
    scores = (1 / (1 + np.exp(-latent))).round(4) if graded else (latent > 0).astype(float)
    return scores[:, :base_trials], scores[:, base_trials:]


def five_suites(random, folder):
    config = ""
    for suite in range(5):
        for side, scores in zip(("base", "head"), unchanged(random, 100, 4, 1, graded=suite > 2), strict=True):
            (folder / f"{side}{suite}.jsonl").write_text("\n".join(map(json.dumps, rows(scores))))
        config += f'[suites.s{suite}]\nrun = "head{suite}.jsonl"\nbaseline = "base{suite}.jsonl"\n'
    (folder / "evalgate.toml").write_text(config)
    return evalgate.run_gate(config=folder / "evalgate.toml").verdict


SIMULATIONS = [
    (20, 1, 1, False, None),
    (20, 10, 1, False, None),
    (100, 1, 1, False, None),
    (100, 3, 3, False, None),
    (100, 1, 10, False, None),
    (100, 10, 10, False, None),
    (1000, 5, 1, False, None),
    (5000, 1, 1, False, None),
    (5000, 4, 1, False, None),
    (20, 4, 1, True, None),
    (100, 1, 1, True, None),
    (100, 5, 5, True, None),
    (1000, 4, 1, True, None),
    (200, 1, 1, False, 10),
    (200, 4, 1, False, 10),
    (200, 4, 2, True, 20),
    (300, 1, 1, False, 100),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only", choices=("harm", "trials", "designs"))
    options = parser.parse_args()
    random, draws = np.random.default_rng(options.seed), options.draws
    runs = dict(repeated_runs(DATA / "runs"))
    if runs and options.only in (None, "harm"):
        print_harms(runs, draws, random)
    if runs and options.only in (None, "trials"):
        print_trials(runs, draws, random)
    if options.only in (None, "designs"):
        print_designs(draws, random)


def print_harms(runs, draws, random):
    print("| Change | Run | evalgate | With parts | Paired t | McNemar | evalgate / t |\n" + "| --- " * 7 + "|")
    for harm in HARMS:
        rates = {name: block_rates(scores, harm, draws, random) for name, scores in runs.items()}
        for name, row in (rates | {"all": np.mean(list(rates.values()), axis=0)}).items():
            cells = " | ".join(f"{rate:.1%}" for rate in row)
            print(f"| {harm} | {name} | {cells} | {row[0] / row[2]:.2f} |", flush=True)


def print_trials(runs, draws, random):
    print("\n| Unchanged, with trials: base + head | Pass | Warn | Block |\n" + "| --- " * 4 + "|")
    chances = [pass_chances(scores, random) for scores in runs.values()]
    for base, head in ((1, 1), (4, 1), (4, 3), (4, 20), (10, 1), (10, 10), (20, 20)):
        print(f"| {base} + {head} | {verdicts_of_reruns(chances, base, head, draws // 4, random)} |", flush=True)


def print_designs(draws, random):
    print("\n| Cases | Trials | Scores | Cases a group | Parts | Pass | Warn | Block |\n" + "| --- " * 8 + "|")
    for design in SIMULATIONS:
        cases, base, head, graded, groups = design
        for has_parts in (False, True) if 100 <= cases <= 200 else (False,):
            verdicts = Counter()
            for _ in range(draws):
                criteria = noisy_criteria(random, cases, base + head, groups) if has_parts else None
                verdicts[verdict(*unchanged(random, *design), groups, criteria)] += 1
            cells = f"{cases:,} | {base} + {head} | {'continuous' if graded else 'pass or fail'} | {groups or 1}"
            print(f"| {cells} | {'yes' if has_parts else 'no'} | {shares(verdicts)} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        verdicts = Counter(five_suites(random, Path(folder)) for _ in range(draws))
    print(f"| 5 suites of 100 | 4 + 1 | both kinds | 1 | no | {shares(verdicts)} |")


if __name__ == "__main__":
    main()
