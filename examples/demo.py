"""Take the example agent, in a temporary git repository, through a harmless change, a harmful one and its fix."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).parent / "support-agent"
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


def main(project: Path) -> None:
    def quietly(*command: str) -> None:
        done = subprocess.run(command, cwd=project, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)

    shutil.copytree(EXAMPLE, project)
    quietly(*GIT, "init")
    quietly(*GIT, "add", ".")
    quietly(*GIT, "commit", "--no-verify", "-m", "Start")
    quietly(*GIT, "branch", "released")
    agent = project / "agent.py"
    for seed, (title, edits, expected) in enumerate(STEPS, 1):
        for old, new in edits.items():
            agent.write_text(agent.read_text().replace(old, new))
        quietly(sys.executable, "-B", "run_evals.py", "--seed", str(seed))
        quietly(*EVALGATE, "replay", "evals/pack.json", "--call", "agent:replay", "-o", "evals/runs/replay.jsonl")
        shutil.rmtree(project / "__pycache__", ignore_errors=True)
        quietly(*GIT, "commit", "--no-verify", "-am", title)
        print(f"\n=== {title}\n\n$ evalgate gate --base released", flush=True)
        code = subprocess.run([*EVALGATE, "gate", "--base", "released"], cwd=project).returncode
        print(f"(exit code {code})")
        if code != expected:
            sys.exit(f"Expected exit code {expected}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="evalgate-demo-", ignore_cleanup_errors=True) as folder:
        main(Path(folder) / "support-agent")
