"""What a long history costs: the time of `gate`, `record` and `trend`, and the size of the branch.

python -m tests.benchmarks.long_history [--cases N]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from evalgate.gate.history.record import entry_of, files_of, suite_folder
from evalgate.model.collect import collect
from evalgate.model.row import Row
from tests.repos import git

CONFIG = b'[suites.main]\nrun = "run.jsonl"\nhistory = true\n'


def results(chances, is_rich, random):
    """With `is_rich`, each case also has a continuous score and a latency."""
    rows = []
    for case, passed in enumerate((random.random(len(chances)) < chances).tolist()):
        rows.append({"id": f"case-{case}", "passed": passed})
        if is_rich:
            rows[-1] |= {"score": round(0.6 * passed + 0.4 * random.random(), 3), "latency": 1 + random.random()}
    return rows


def import_commits(folder, branch, commits):
    script = b""
    for number, files in enumerate(commits):
        script += b"commit refs/heads/%s\ncommitter a <> %d +0000\ndata 0\n" % (branch, 1_700_000_000 + number)
        script += b"".join(b"M 100644 inline %s\ndata %d\n%s\n" % (p.encode(), len(c), c) for p, c in files.items())
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=script, check=True)


def build(folder, records, cases, is_rich):
    random = np.random.default_rng(0)
    chances = random.beta(0.35, 0.06, cases)
    origin = folder / "origin.git"
    git("init", "--bare", origin)
    git("config", "uploadpack.allowFilter", "true", cwd=origin)
    import_commits(origin, b"main", [{"evalgate.toml": CONFIG, ".gitignore": b"run.jsonl"}, *[{}] * (records - 1)])
    commits, written = [], set()
    for number, commit in enumerate(git("rev-list", "--reverse", "main", cwd=origin).split()):
        run = collect([[Row(**row) for row in results(chances, is_rich, random)]], 0.75)
        for case in run.cases.values():
            case.digest = f"{hash(case.id) % 16**12:012x}:"
        entry = entry_of(run, [], commit, datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=4 * number))
        commits.append({p: c for p, c in files_of(entry, suite_folder("", "main")).items() if p not in written})
        written.update(commits[-1])
    import_commits(origin, b"evalgate-history", commits)
    git("gc", "--quiet", "--aggressive", cwd=origin)
    return origin, "\n".join(map(json.dumps, results(chances, is_rich, random)))


def seconds(origin, run, command, *clone_options):
    """The best of three, each in a fresh clone."""
    times = []
    for _ in range(3):
        clone = origin.with_name("clone")
        shutil.rmtree(clone, ignore_errors=True)
        git("clone", *clone_options, origin.as_uri(), clone)
        (clone / "run.jsonl").write_text(run)
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "evalgate", *command.split()], cwd=clone, capture_output=True)
        times.append(time.perf_counter() - start)
        assert done.returncode in (0, 10, 20), done.stderr
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000)
    cases = parser.parse_args().cases
    print("| Results | Records | `gate` | `gate`, depth-1 clone | `record` | `trend` to HTML | Branch, a record |")
    print("| --- " * 7 + "|")
    for is_rich in (False, True):
        for records in (20, 2000):
            with tempfile.TemporaryDirectory() as folder:
                origin, run = build(Path(folder), records, cases, is_rich)
                size = int(git("rev-list", "--objects", "--disk-usage", "evalgate-history", cwd=origin)) / records
                commands = [["gate"], ["gate", "--depth=1"], ["record"], ["trend --format html"]]
                times = " | ".join(f"{seconds(origin, run, *command):.2f} s" for command in commands)
            kind = "Scores and latencies" if is_rich else "Pass or fail"
            print(f"| {kind} | {records:,} | {times} | {size / 1000:.1f} kB |", flush=True)


if __name__ == "__main__":
    main()
