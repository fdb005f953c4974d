"""Ending the user's processes, and being ended ourselves."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any


def kill_with_children(child: "subprocess.Popen[Any]", grace: float = 0) -> None:
    """The child must have begun a session of its own. With `grace`, it has so many seconds to end by itself."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True, check=False)
        return
    try:
        if grace:
            with suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(child.pid, signal.SIGTERM)
                child.wait(grace)
    finally:
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)


def interrupt_on_termination() -> None:
    """Have SIGTERM and a closed terminal act as Ctrl-C does, so that processes and worktrees are cleared away."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
