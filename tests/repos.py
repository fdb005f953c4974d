"""Real git repositories for tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "support-agent"


def shell(*command, cwd=".", check=True, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": "1", **{k: str(v) for k, v in variables.items()}},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert not check or done.returncode == 0, done.stdout
    return done


def git(*arguments, cwd="."):
    return shell("git", "-c", "init.defaultBranch=main", *arguments, cwd=cwd).stdout.strip()


def commit(cwd="."):
    if not Path(cwd, ".git").exists():
        git("init", cwd=cwd)
    git("add", "-A", cwd=cwd)
    git("commit", "--no-verify", "--allow-empty", "-m", "Change", cwd=cwd)
    return git("rev-parse", "HEAD", cwd=cwd)


def copy_example(to="."):
    shutil.copytree(EXAMPLE, to, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def change_agent(old, new, cwd="."):
    """Edit the example's agent and run its evals again."""
    edit(Path(cwd, "agent.py"), old, new)
    shell("python", "run_evals.py", cwd=cwd)
    shell("evalgate", "replay", "evals/pack.json", "--call", "agent:replay", "-o", "evals/runs/replay.jsonl", cwd=cwd)


def pull_request_checkout(origin, to, branch="pr"):
    """What actions/checkout leaves: a clone of depth 1 of the branch's test merge into main."""
    git("checkout", "-q", "--detach", "main", cwd=origin)
    git("merge", "--no-ff", "--no-verify", "-m", "Merge", branch, cwd=origin)
    git("branch", "-f", "test-merge", cwd=origin)
    git("checkout", "-q", branch, cwd=origin)
    shutil.rmtree(to, ignore_errors=True)
    git("clone", "--depth=1", "--branch=test-merge", Path(origin).resolve().as_uri(), to)
    base, head = (git("rev-parse", name, cwd=origin) for name in ("main", branch))
    pull = {"number": 7, "base": {"ref": "main", "sha": base}, "head": {"ref": branch, "sha": head}}
    return {"number": 7, "pull_request": pull}
