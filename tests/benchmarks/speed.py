"""Whole commands timed beside their peers, on fresh inputs, at the usual size and at ten times that."""

import argparse
import compileall
import contextlib
import multiprocessing
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.inputs import Inputs

ROOT = Path(__file__).parents[2]
PEER_MEMORY = 8 << 30
LABELS = "--rubric rubric.jsonl --responses responses.jsonl --labels labels.jsonl --format json"
TRIALS = [f"trial{number}.jsonl" for number in range(5)]
LINT = "evalkit lint-rubric rubric.jsonl --format json"
GATE = "gate --run head.jsonl --fail-on never --baseline"

# For each kind of input, its usual size (0 where it has none), and each command with its peers.
WORK = [
    ("nothing", 0, {"--help": ["evalkit --help"]}),
    (
        "example",
        0,
        {"lint rubric.jsonl --format json": [LINT], **{f"hook {h}": [LINT] for h in ("lint", "pack", "gate")}},
    ),
    ("rubric", 1000, {"lint rubric.jsonl --format json": [LINT], "qa diff-rubric rubric.jsonl reworded.jsonl": []}),
    ("labels", 500_000, {f"score {LABELS}": [f"evalkit score {LABELS}"]}),
    (
        "pairs",
        20_000,
        {
            "score pairs.jsonl --scorers rouge_l,token_f1 --json": [
                "rouge_score pairs.jsonl",
                "rouge_score_rs pairs.jsonl",
            ]
        },
    ),
    (
        "runs",
        100_000,
        {
            f"{GATE} trial*.jsonl": [f"parse head.jsonl {' '.join(TRIALS)}"],
            f"{GATE} baseline.jsonl": ["parse head.jsonl baseline.jsonl"],
            f"baseline {' '.join(TRIALS)}": [],
            "reproduce evidence.json --fail-on never": [],
            "report verdict.json --format html": [],
        },
    ),
    ("graded", 100_000, {f"{GATE} graded.jsonl": ["parse head.jsonl graded.jsonl"]}),
    (
        "traces",
        100_000,
        {
            "compile traces.jsonl --format json": ["parse traces.jsonl"],
            "ingest traces.jsonl": [],
            "inspect traces.jsonl": [],
        },
    ),
    ("project", 1000, {"run --fail-on never": [], "record": [], "trend": [], "init": []}),
    ("pack", 500, {"replay pack.json --call echo:replay -o run.jsonl": []}),
    (
        "ratings",
        12_000,
        {
            "qa agreement ratings.jsonl --format json": ["evalkit agreement ratings.jsonl"],
            "qa judge-calibrate ratings.jsonl --format json": ["evalkit judge-calibrate ratings.jsonl"],
            "qa drift ratings.jsonl --format json": ["evalkit drift ratings.jsonl"],
        },
    ),
    (
        "items",
        100_000,
        {
            "qa leakage-check items.jsonl --format json": ["rensa items.jsonl"],
            "qa sample items.jsonl --strategy diversity --n 50": [],
            "qa card --dataset-name Items --data items.jsonl": [],
        },
    ),
    ("scenarios", 100, {"qa weight-calibrate scenarios.json": []}),
]


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    finished: bool


def timed(words, patience=None):
    """The best of up to nine runs, as many as fit in five seconds. A peer is stopped at `patience` or 8 GiB."""

    def limit():
        if patience:
            resource.setrlimit(resource.RLIMIT_CPU, (patience, patience))
            resource.setrlimit(resource.RLIMIT_DATA, (PEER_MEMORY, PEER_MEMORY))

    runs = []
    while len(runs) < 9 and sum(run.wall for run in runs) < 5:
        start = time.perf_counter()
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors, preexec_fn=limit)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode and not patience:
                errors.seek(0)
                sys.exit(f"{words} failed: {errors.read().decode()}")
        runs.append(Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, not process.returncode))
    return min(runs)


def peer_words(peer, folder):
    program, *rest = peer.split()
    if program == "evalkit":
        return [folder / program, *rest]
    return [folder / "python", Path(__file__).with_name("peers.py"), program, *rest]


def generate(kind, size, seed):
    getattr(Inputs(seed), kind)(size)


def measure(kind, size, commands, options):
    # In a process of its own, because a child's peak memory starts from its parent's.
    maker = multiprocessing.Process(target=generate, args=(kind, size, options.seed))
    maker.start()
    maker.join()
    for command, peers in commands.items():
        ours = timed([Path(sys.executable).with_name("evalgate"), *command.split()])
        yield command, ours, {peer: timed(peer_words(peer, options.peers), options.patience) for peer in peers}


def against(ours, peer, theirs):
    name = peer.split()[0].replace("parse", "json")
    if not theirs.finished:
        return f"{name}: stopped, over {theirs.wall / ours.wall:.0f}x"
    ratios = (theirs.wall / ours.wall, theirs.cpu / ours.cpu, theirs.megabytes / ours.megabytes)
    return "{}: {:.2f}x time, {:.2f}x CPU, {:.2f}x memory".format(name, *ratios)


def library_calls(seed):
    import evalgate

    inputs = Inputs(seed)
    reference = inputs.text(100)
    pair = {"reference": reference, "prediction": inputs.edited(reference, 0.4)}
    base, head = (
        [{"id": n, "trial": t, "score": int(inputs.random.random() < 0.9)} for n in range(100) for t in range(trials)]
        for trials in (4, 1)
    )

    def rerun(wanted):
        trials = wanted or dict.fromkeys(range(100), 1)
        return [{"id": id, "score": int(inputs.random.random() < 0.9)} for id in trials for _ in range(trials[id])]

    calls = {
        "score_pair, 100 words": lambda: evalgate.score_pair(pair["prediction"], reference, ["rouge_l", "token_f1"]),
        "evaluate, 100 pairs": lambda: evalgate.evaluate([pair] * 100, ["rouge_l", "token_f1"]),
        "compare, 100 cases": lambda: evalgate.compare(base, head),
        "settle, 100 cases": lambda: evalgate.settle(base, rerun, rerun),
    }
    for name, call in calls.items():
        yield name, min(timeit.repeat(call, number=50, repeat=3)) / 50


def action_install():
    import yaml

    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]["run"]
    with tempfile.TemporaryDirectory() as folder:
        variables = {"RUNNER_TEMP": folder, "GITHUB_OUTPUT": f"{folder}/output", "GITHUB_ACTION_PATH": str(ROOT)}
        start = time.perf_counter()
        subprocess.run(["bash", "-ec", script], env=os.environ | variables, check=True, capture_output=True)
        assert "failed" not in Path(folder, "output").read_text()
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=lambda path: Path(path).absolute(), required=True, help="their bin folder")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--only", nargs="+", choices=[kind for kind, *_ in WORK], help="only these kinds of input")
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--patience", type=int, default=60, help="seconds of CPU time after which a peer is stopped")
    options = parser.parse_args()

    # As pip does on installing.
    compileall.compile_dir(ROOT / "evalgate", quiet=1)
    print(f"Seed {options.seed}. A ratio above 1 means that the peer needs that many times as much.\n")
    print("| Command | Size | Seconds | MB | Growth | Peer |\n" + "| --- " * 6 + "|")
    for kind, size, commands in WORK:
        usual = {}
        for scale in (options.scales if size else [1]) if kind in (options.only or [kind]) else ():
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                for command, ours, peers in measure(kind, size * scale, commands, options):
                    growth = f"{ours.wall / usual[command]:.1f}x" if command in usual else ""
                    usual.setdefault(command, ours.wall)
                    ratios = "; ".join(against(ours, *peer) for peer in peers.items())
                    cells = (
                        f"`{command}`",
                        f"{size * scale:,}" if size else "",
                        f"{ours.wall:.3f}",
                        f"{ours.megabytes:.0f}",
                    )
                    print(f"| {' | '.join(cells)} | {growth} | {ratios} |", flush=True)
    if not options.only:
        print()
        for name, seconds in library_calls(options.seed):
            print(f"{name}: {seconds * 1000:.3f} ms a call")
        print(f"The Action's install: {action_install():.1f} s")


if __name__ == "__main__":
    main()
