"""One call of a suite's command."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import closing
from typing import IO, NamedTuple

from evalgate.errors import EvalgateError
from evalgate.processes import Watchdog, kill_with_children
from evalgate.redact import Redactor
from evalgate.text import quote

_GRACE_SECONDS = 3
_READ_BYTES = 64 << 10
_SHOWN_LINES = 8


class TimedOut(EvalgateError):
    pass


class Ending(NamedTuple):
    """`output` is the end of what the command printed, redacted."""

    exit_code: int | None
    output: str

    def describe(self) -> str:
        if not self.output.strip():
            return "it printed nothing"
        lines = [line.strip() for line in self.output.splitlines() if line.strip()]
        return "its output ends " + " / ".join(map(quote, lines[-_SHOWN_LINES:]))


def call(command: str, folder: str, environment: Mapping[str, str], timeout: float, redactor: Redactor) -> Ending:
    """Its output goes to a file, where it can neither fill a pipe nor give commands to a CI runner."""
    shell = shutil.which("bash") or shutil.which("sh")
    if shell is None:
        raise EvalgateError("there is no shell to run `command` with", "Put `bash` on the PATH; Git for Windows has it")
    with tempfile.TemporaryFile() as log, closing(Watchdog()) as watchdog:
        child = subprocess.Popen(
            [shell, "-c", command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        watchdog.watch(child.pid)
        try:
            return Ending(child.wait(timeout), _end_of(log, redactor))
        except subprocess.TimeoutExpired:
            ending = Ending(None, _end_of(log, redactor))
            cause = f"the command did not end within {timeout:g} seconds; {ending.describe()}"
            raise TimedOut(cause, "Raise the suite's `timeout`") from None
        finally:
            # Also after a good run: a server that it left would answer for the other commit.
            kill_with_children(child, _GRACE_SECONDS)
            watchdog.forget(child.pid)
            child.wait()


def _end_of(log: IO[bytes], redactor: Redactor) -> str:
    start = max(0, log.seek(0, os.SEEK_END) - _READ_BYTES)
    log.seek(start)
    if start:
        # Half a secret matches no pattern.
        log.readline()
    return redactor.text(log.read().decode(errors="replace"))
