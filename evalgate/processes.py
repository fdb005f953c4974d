"""Ending the user's processes, and being ended ourselves.

`Watchdog` runs this file as a script, so it may import only the standard library.
"""

import os
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from typing import Any


def kill_with_children(child: "subprocess.Popen[Any]", grace: float = 0) -> None:
    """The child must have begun a session of its own. With `grace`, it has so many seconds to end by itself."""
    try:
        if grace and sys.platform != "win32":
            with suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(child.pid, signal.SIGTERM)
                child.wait(grace)
    finally:
        _kill_tree(child.pid, is_running=child.poll() is None)


def _kill_tree(pid: int, is_running: bool) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
        return
    # A helper may have begun a session of its own. It can be traced only while its parent lives.
    for group in _family(pid) if is_running else [pid]:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)


def _family(pid: int) -> list[int]:
    """A process and its descendants, as far as `ps` is there to tell."""
    children = defaultdict(list)
    with suppress(OSError, ValueError):
        table = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, check=False).stdout
        for line in table.splitlines():
            child, parent = map(int, line.split())
            children[parent].append(child)
    family = [pid]
    for member in family:
        family += children.pop(member, [])
    return family


class Watchdog:
    """A process that ends our children if we are killed outright. It learns of that when its input closes."""

    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def watch(self, pid: int) -> None:
        self._tell(f"watch {pid}\n")

    def forget(self, pid: int) -> None:
        """For a child that has ended, whose number may be given to another process."""
        self._tell(f"forget {pid}\n")

    def close(self) -> None:
        self._process.stdin.close()
        self._process.wait()

    def _tell(self, line: str) -> None:
        with suppress(OSError, ValueError):
            self._process.stdin.write(line.encode())


def _keep_watch() -> None:
    watched = set()
    for line in sys.stdin:
        verb, pid = line.split()
        if verb == "watch":
            watched.add(int(pid))
        else:
            watched.discard(int(pid))
    for orphan in watched:
        _kill_tree(orphan, is_running=True)


def interrupt_on_termination() -> None:
    """Have SIGTERM and a closed terminal act as Ctrl-C does, so that processes and worktrees are cleared away."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)


if __name__ == "__main__":
    _keep_watch()
