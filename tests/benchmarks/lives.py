"""How a baseline from the history does over the life of a project, with the real reruns' chances of passing.

python -m tests.benchmarks.lives [--lives N] [--seed N]
"""

import argparse
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta

import numpy as np

from evalgate.config.settings import Acceptance, Config, Suite
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.history.decay import find_decay
from evalgate.gate.history.pool import MOST_RECORDS, pool
from evalgate.gate.history.record import Name, entry_of
from evalgate.gate.judge import judge
from evalgate.model.run import Case, Run
from tests.benchmarks.detection import DATA, pass_chances, repeated_runs, t_test_blocks

SUITE = Suite(run=("run.jsonl",), history=True)
CONFIG = Config(suites={"suite": SUITE})
COMMITS = 200
# The chance of each at a commit. The provider's drift ends after a while, which is one more move.
EVENTS = {"improvement": 0.04, "better model": 0.005, "new cases": 0.03}
EVENTS |= {"accepted break": 0.02, "accepted weaker model": 0.01, "drift": 0.01}


class Project:
    """A default branch with its history, in memory. It goes through the code that pools, judges and records."""

    def __init__(self, chances, random):
        self.chances, self.random, self.entries = np.array(chances), random, []

    def run(self, chances):
        passes = self.random.random(len(chances)) < chances
        return Run({f"c{case:03}": Case(f"c{case:03}", "PF"[not passed]) for case, passed in enumerate(passes)})

    def record(self, accepted=False, check=False):
        """With `check`, says whether the recording job fails."""
        number = len(self.entries)
        when = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=number)
        entry = entry_of(self.run(self.chances), [], f"{number:040x}", when)
        entry.name = str(number)
        entry.record.accepted = [Acceptance(reason="r", owner="o")] if accepted else []
        if check and self.entries:
            names = [Name(each.name, "", bool(each.record.accepted)) for each in self.entries]
            entry.record.decay = find_decay(names, self.entries.__getitem__, entry, (), False)
        self.entries.append(entry)
        self.pooled = pool(self.entries[-MOST_RECORDS:], SUITE)
        return entry.record.decay is not None

    def verdict(self, run):
        suite = SuiteEvidence.model_construct(run=run, baseline=self.pooled.baseline, history=self.pooled.facts)
        return judge(Evidence.model_construct(as_of=date(2027, 1, 1), config=CONFIG, suites={"suite": suite})).verdict

    def blocks(self, chances):
        return self.verdict(self.run(chances)) == "block"

    def stable(self, how_many):
        """Some of the cases that are likeliest to pass."""
        return self.random.choice(np.argsort(-self.chances)[: len(self.chances) // 3], how_many, replace=False)


def changed(chances, cases, to):
    chances = chances.copy()
    chances[cases] = to
    return chances


def live(first_chances, random, tally):
    project = Project(first_chances, random)
    best, worst = np.sort(first_chances)[-20:], np.sort(first_chances)[:3].clip(max=0.05)
    moved, last_move, undone, drift, drift_ends = "", -99, None, 1.0, None
    project.record()
    for commit in range(1, COMMITS):
        event = random.choice([*EVENTS, ""], p=[*EVENTS.values(), 1 - sum(EVENTS.values())])
        failing = np.flatnonzero(project.chances < 0.1)
        if commit == drift_ends:
            event, project.chances = "drift ends", (project.chances / drift).clip(max=best[-1])
        elif event == "improvement" and len(failing) >= 8:
            mended = random.choice(failing, 8, replace=False)
            undone = commit, mended, project.chances[mended]
            project.chances = changed(project.chances, mended, random.choice(best, 8))
        elif event in ("improvement", "new cases"):
            # Cases are added because they fail.
            event, project.chances = "new cases", np.append(project.chances, random.choice(worst, 4))
        elif event == "better model":
            project.chances = project.chances + (1 - project.chances) * random.uniform(0.1, 0.4)
        elif event == "accepted break":
            project.chances = changed(project.chances, project.stable(random.integers(1, 9)), 0)
        elif event in ("accepted weaker model", "drift") and (drift_ends or 0) < commit:
            drift, drift_ends = random.uniform(0.85, 0.97), commit + random.integers(5, 30)
            project.chances = project.chances * drift
        else:
            event = ""
        if event and event != "new cases":
            moved, last_move = event, commit
        project.record(accepted=event.startswith("accepted"))

        verdict = project.verdict(project.run(project.chances))
        tally["A harmless change, at any time"].append(verdict == "block")
        tally["A harmless change is warned about"].append(verdict == "warn")
        if commit - last_move < 3:
            blocks = [verdict == "block", *(project.blocks(project.chances) for _ in range(3))]
            when = "on the first record" if commit == last_move else "on the next two"
            tally[f"A harmless change, {when} after any move"] += blocks
            tally[f"... {when} after: {moved}"] += blocks
        if undone and undone[0] == last_move and commit - last_move < 10:
            when = "on its first record" if commit == last_move else "on one of the next nine"
            undoing = changed(project.chances, *undone[1:])
            tally[f"Undoing an 8-case improvement, {when}"] += [project.blocks(undoing) for _ in range(3)]


def three_break(chances, random, tally):
    project = Project(chances, random)
    for _ in range(20):
        project.record()
    base = np.array([[letter == "P" for letter in entry.letters] for entry in project.entries], dtype=float).T
    for _ in range(5):
        always = np.flatnonzero(base.all(axis=1))
        if len(always) >= 3:
            run = project.run(changed(project.chances, random.choice(always, 3, replace=False), 0))
            head = np.array([[case.trials == "P"] for case in run.cases.values()], dtype=float)
            tally["Three stable cases break, after 20 quiet records"].append(project.verdict(run) == "block")
            tally["... by the paired t-test on the same 20"].append(t_test_blocks(base, head))


def decay(chances, random, tally):
    project = Project(chances, random)
    tally["A recording job fails on a quiet branch"] += [project.record(check=True) for _ in range(40)]
    for broken in range(1, 31):
        project.chances = changed(project.chances, project.stable(1), 0)
        failed = project.record(check=True)
        if broken in (3, 5, 10, 30):
            tally[f"It fails after {broken:2} changes that each break one case"].append(failed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lives", type=int, default=20, help="for each set of reruns")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    tallies = {}
    for name, scores in repeated_runs(DATA / "runs"):
        tally = tallies[name] = defaultdict(list)
        chances = pass_chances(scores, random)
        for _ in range(options.lives):
            live(next(chances), random, tally)
            decay(next(chances), random, tally)
            for _ in range(5):
                three_break(next(chances), random, tally)
    print("| | Blocked | Of | Set by set |\n| --- | --- | --- | --- |")
    for row in sorted({row for tally in tallies.values() for row in tally}):
        by_set = [tally[row] for tally in tallies.values() if tally[row]]
        pooled, rates = np.concatenate(by_set), [np.mean(own) for own in by_set]
        print(f"| {row} | {pooled.mean():.1%} | {len(pooled):,} | {min(rates):.1%} to {max(rates):.1%} |")


if __name__ == "__main__":
    main()
