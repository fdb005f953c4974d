"""Take the example agent through some changes in a temporary git repository, with `gate` and then with `run`."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent / "support-agent"
GIT = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false"]
EVALGATE = [sys.executable, "-m", "evalgate"]

STEPS = [
    ("A harmless change: a warmer greeting", {"Thanks for writing.": "Thank you for getting in touch."}, 0),
    (
        "A harmful change: a higher refund limit, and a slip in the returns policy",
        {"REFUND_LIMIT = 200": "REFUND_LIMIT = 2000", "RETURN_DAYS = 30": "RETURN_DAYS = 90"},
        20,
    ),
    ("Its fix", {"REFUND_LIMIT = 2000": "REFUND_LIMIT = 200", "RETURN_DAYS = 90": "RETURN_DAYS = 30"}, 0),
]
RERUN_STEPS = [
    ("With reruns, and no baseline. A harmless change, whose first run is unlucky", {"Thank you for": "Thanks for"}, 0),
    ("One case of 40 breaks, which a single run cannot tell from noise", {"gift card|voucher": "gift card"}, 20),
]
# Each call has the next seed, so that its replies are new and the demo is always the same.
COMMAND = f'{shlex.quote(sys.executable)} -B run_evals.py --seed $(echo >> "$CALLS"; wc -l < "$CALLS")'


def quietly(*command: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def edit(name: str, edits: dict[str, str]) -> None:
    for old, new in edits.items():
        Path(name).write_text(Path(name).read_text().replace(old, new))


def show(title: str, arguments: str, expected: int) -> None:
    quietly(*GIT, "commit", "--no-verify", "-am", title)
    print(f"\n=== {title}\n\n$ evalgate {arguments}", flush=True)
    code = subprocess.run([*EVALGATE, *arguments.split()], stderr=subprocess.STDOUT).returncode
    print(f"(exit code {code})")
    if code != expected:
        sys.exit(f"Expected exit code {expected}.")


def main() -> None:
    quietly(*GIT, "init")
    quietly(*GIT, "add", ".")
    quietly(*GIT, "commit", "--no-verify", "-m", "Start")
    quietly(*GIT, "branch", "released")
    for seed, (title, edits, expected) in enumerate(STEPS, 1):
        edit("agent.py", edits)
        quietly(sys.executable, "-B", "run_evals.py", "--seed", str(seed))
        quietly(*EVALGATE, "replay", "evals/pack.json", "--call", "agent:replay", "-o", "evals/runs/replay.jsonl")
        shutil.rmtree("__pycache__", ignore_errors=True)
        show(title, "gate --base released", expected)

    edit("evalgate.toml", {'baseline = "evals/baselines/support.jsonl"': f"command = '''{COMMAND}'''"})
    quietly(*GIT, "commit", "--no-verify", "-am", "Let evalgate run the eval")
    quietly(*GIT, "branch", "--force", "released")
    for title, edits, expected in RERUN_STEPS:
        edit("agent.py", edits)
        show(title, "run --suite support --base released", expected)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="evalgate-demo-", ignore_cleanup_errors=True) as folder:
        os.chdir(shutil.copytree(EXAMPLE, Path(folder, "support-agent")))
        os.environ["CALLS"] = os.path.join(folder, "calls")
        main()
