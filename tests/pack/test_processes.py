import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from evalgate.files.write import to_json
from evalgate.pack.compile import compile_pack
from evalgate.pack.replay import replay
from tests.pack.samples import failure

pytestmark = pytest.mark.skipif(sys.platform == "win32" or not shutil.which("ps"), reason="needs sessions and ps")

SLEEPER = """
import os, pathlib, time

def replay(case):
    pathlib.Path("target.pid").write_text(str(os.getpid()))
    time.sleep(30)

if __name__ == "__main__":
    replay(None)
"""
LAUNCHER = """
import pathlib, subprocess, sys, time
helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(30)"], start_new_session=True)
pathlib.Path("helper.pid").write_text(str(helper.pid))
time.sleep(float(sys.argv[1]))
sys.exit(3)
"""


def comes_true(condition):
    deadline = time.monotonic() + 15
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return bool(condition())


def has_ended(pid_file):
    state = subprocess.run(["ps", "-o", "stat=", "-p", Path(pid_file).read_text()], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL"])
@pytest.mark.parametrize(
    "target", [("--call", "sleeper:replay"), ("--command", shlex.join([sys.executable, "sleeper.py"]))]
)
def test_the_target_ends_when_evalgate_does(write, ending, target):
    write("sleeper.py", SLEEPER)
    write("pack.json", to_json(compile_pack([failure()])))
    command = [sys.executable, "-m", "evalgate", "replay", "pack.json", *target, "-o", "run.jsonl"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as evalgate:
        assert comes_true(lambda: Path("target.pid").exists() and Path("target.pid").read_text())
        evalgate.send_signal(getattr(signal, ending))
    assert comes_true(lambda: has_ended("target.pid"))
    assert not Path("run.jsonl").exists()


def test_a_time_out_is_on_time_and_ends_a_helper_in_a_session_of_its_own(write):
    # The input is more than a pipe holds, and the command never reads it.
    pack = compile_pack([failure("long " * 50_000)])
    [row] = replay(pack, [sys.executable, "-c", LAUNCHER, "30"], timeout=2)
    assert row.error == "no answer within 2 seconds"
    assert row.latency < 4
    assert comes_true(lambda: has_ended("helper.pid"))


def test_a_crash_is_reported_though_a_helper_holds_the_pipe():
    [row] = replay(compile_pack([failure()]), [sys.executable, "-c", LAUNCHER, "0"], timeout=25)
    os.kill(int(Path("helper.pid").read_text()), signal.SIGKILL)
    assert "exit code 3" in row.error
    assert row.latency < 10


def test_a_command_is_started_by_the_path_that_was_found_for_it(write, monkeypatch):
    script = Path(write("npx.cmd", '#!/bin/sh\necho "{\\"output\\": \\"$1\\"}"\n')).absolute()
    script.chmod(0o755)
    monkeypatch.setattr(shutil, "which", {"npx": str(script)}.get)
    [row] = replay(compile_pack([failure()]), ["npx", "tsx"])
    assert row.output == "tsx"
