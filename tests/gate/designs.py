"""Suites of any design, for tests that must hold whatever the design is."""

import json
import random
from pathlib import Path
from statistics import fmean

import evalgate

LETTERS = {"P": {"score": 1}, "F": {"score": 0}, "E": {"error": "Timeout"}, "U": {"score": None}}


def rows(*cases, **fields):
    """A case for each string of letters."""
    return [
        {"id": f"c{number:03}", "trial": trial, **LETTERS[letter], **fields}
        for number, letters in enumerate(cases)
        for trial, letter in enumerate(letters)
    ]


def codes(verdict):
    return {(reason.level, reason.code) for reason in verdict.reasons}


def judge_suites(suites, settings=""):
    """The verdict on a project with a suite for each pair of a baseline and a run."""
    config = ""
    for number, sides in enumerate(suites):
        for side, made in zip(("base", "head"), sides, strict=True):
            Path(f"{side}{number}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in made))
        config += f'[suites.s{number}]\nrun = "head{number}.jsonl"\nbaseline = "base{number}.jsonl"\n{settings}\n'
    Path("evalgate.toml").write_text(config)
    return evalgate.run_gate()


class Design:
    """A seeded draw of a suite's size, groups, trials, tags, criteria and kind of score."""

    def __init__(self, seed, sizes=(1, 2, 3, 5, 8, 20, 60)):
        self.random = draw = random.Random(seed)
        self.cases = draw.choice(sizes)
        self.groups = draw.choice([0, 0, 1, 2, 3, 10])
        self.base_trials, self.head_trials = draw.choice([1, 1, 2, 4, 8]), draw.choice([1, 1, 2, 3, 5])
        self.tags, self.criteria = draw.choice([0, 2, 5, 20]), draw.choice([0, 0, 2, 10])
        self.kind = draw.choice(["pass or fail", "continuous", "below the threshold", "own verdicts"])
        self.chances = [draw.choice([1, 1, 0.9, 0.6]) for _ in range(self.cases)]

    def value(self, chance):
        if self.kind == "continuous":
            return round(min(1, max(0, self.random.gauss(chance - 0.1, 0.08))), 3)
        if self.kind == "below the threshold":
            return round(min(0.74, max(0, self.random.gauss(0.7 * chance, 0.03))), 3)
        return int(self.random.random() < chance)

    def side(self, trials):
        made = []
        for case, chance in enumerate(self.chances):
            for trial in range(trials):
                row = {"id": f"c{case}", "trial": trial, "score": self.value(chance)}
                if self.groups:
                    row["group"] = f"g{case % self.groups}"
                if self.tags:
                    row["tags"] = [f"t{case % self.tags}"]
                if self.criteria:
                    row["criteria"] = {f"k{index}": self.value(chance) for index in range(self.criteria)}
                if self.kind == "own verdicts":
                    row |= {"passed": bool(row["score"]), "score": 0.3 + 0.5 * row["score"]}
                made.append(row)
        return made

    def sides(self):
        return self.side(self.base_trials), self.side(self.head_trials)


def spoil(row, factor=0):
    row["score"] *= factor
    if "passed" in row and factor < 0.5:
        row["passed"] = False


def mean(made, value):
    return fmean(map(value, made))
