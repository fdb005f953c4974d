"""How often the gate blocks noise and how often it blocks harm, beside the paired t-test and McNemar's test.

python -m tests.benchmarks.detection [--draws N] [--seed N]
"""

import argparse
import json
import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy import stats

import evalgate
from evalgate.files.records import read_records

DATA = Path(os.environ.get("EVALGATE_REFERENCE_DATA", Path(__file__).parents[3] / "shared" / "data"))
LEVEL = 0.05


def rows(scores, groups=None):
    return [
        {"id": f"case-{case}", "trial": trial, "score": score, "group": groups and f"group-{case // groups}"}
        for case, trials in enumerate(scores.tolist())
        for trial, score in enumerate(trials)
    ]


def gate_blocks(base, head, groups=None):
    return evalgate.compare(rows(base, groups), rows(head, groups)).verdict == "block"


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
    blocked = Counter()
    for _ in range(draws):
        drawn = random.permuted(scores[random.choice(len(scores), min(100, len(scores)), replace=False)], axis=1)
        head, base = drawn[:, :1].copy(), drawn[:, 1:]
        head[HARMS[harm](random, drawn.mean(axis=1))] = 0
        for test in (gate_blocks, t_test_blocks, mcnemar_blocks):
            blocked[test] += bool(test(base, head))
    return np.array([blocked[test] / draws for test in (gate_blocks, t_test_blocks, mcnemar_blocks)])


def unchanged(random, cases, base_trials, head_trials, graded=False, groups=None):
    """Trials of one system. In a group, every case shares one shock on each trial."""
    trials = base_trials + head_trials
    noise = random.normal(size=(cases, trials))
    if groups:
        noise = 0.6 * noise + 0.8 * np.repeat(random.normal(size=(cases // groups, trials)), groups, axis=0)
    latent = random.normal(1.5, 2, size=(cases, 1)) + noise
    scores = (1 / (1 + np.exp(-latent))).round(4) if graded else (latent > 0).astype(float)
    return scores[:, :base_trials], scores[:, base_trials:]


def five_suites_block(random, folder):
    config = ""
    for suite in range(5):
        for side, scores in zip(("base", "head"), unchanged(random, 100, 4, 1, graded=suite > 2), strict=True):
            (folder / f"{side}{suite}.jsonl").write_text("\n".join(map(json.dumps, rows(scores))))
        config += f'[suites.s{suite}]\nrun = "head{suite}.jsonl"\nbaseline = "base{suite}.jsonl"\n'
    (folder / "evalgate.toml").write_text(config)
    return evalgate.run_gate(config=folder / "evalgate.toml").verdict == "block"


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
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    random, draws = np.random.default_rng(options.seed), options.draws

    runs = dict(repeated_runs(DATA / "runs"))
    print("| Change | Run | evalgate | Paired t | McNemar | evalgate / t |\n" + "| --- " * 6 + "|")
    for harm in HARMS if runs else ():
        rates = {name: block_rates(scores, harm, draws, random) for name, scores in runs.items()}
        for name, (gate, t, mcnemar) in (rates | {"all": np.mean(list(rates.values()), axis=0)}).items():
            print(f"| {harm} | {name} | {gate:.1%} | {t:.1%} | {mcnemar:.1%} | {gate / t:.2f} |", flush=True)

    print("\n| Cases | Trials, base + head | Scores | Cases a group | False blocks |\n" + "| --- " * 5 + "|")
    for cases, base, head, graded, groups in SIMULATIONS:
        rate = np.mean(
            [gate_blocks(*unchanged(random, cases, base, head, graded, groups), groups) for _ in range(draws)]
        )
        kind = "continuous" if graded else "pass or fail"
        print(f"| {cases:,} | {base} + {head} | {kind} | {groups or 1} | {rate:.1%} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        rate = np.mean([five_suites_block(random, Path(folder)) for _ in range(draws)])
    print(f"| 5 suites of 100 | 4 + 1 | both kinds | 1 | {rate:.1%} |")


if __name__ == "__main__":
    main()
