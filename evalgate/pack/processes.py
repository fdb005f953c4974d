"""The user's code in processes of its own, so that a crash or a hang costs one trial."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.source import MAX_RECORD_CHARS
from evalgate.text import quote

_IMPORT_SECONDS = 120
_EXIT_SECONDS = 2


def command_words(command: str) -> list[str]:
    """Split as a shell would, except that on Windows a backslash belongs to a path."""
    try:
        return shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise EvalgateError(f"the command cannot be split into words ({error})", "Check its quotes") from None


class Runner:
    """A Python function's process serves case after case, as its imports may be slow. A command starts afresh."""

    def __init__(self, target: str | Sequence[str], timeout: float) -> None:
        self._function, self._timeout = target if isinstance(target, str) else None, timeout
        if self._function is not None and not all(self._function.rpartition(":")):
            raise EvalgateError(f"{quote(target)} names no function", "Write it as MODULE:FUNCTION")
        if self._function is None and not (target and shutil.which(target[0])):
            raise EvalgateError(f"there is no program {quote(target[0] if target else '')}", "Check `--command`")
        self._words = (
            [sys.executable, "-P", "-m", "evalgate.pack.worker", target] if isinstance(target, str) else target
        )
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._closed = False

    def ask(self, request: bytes) -> tuple[dict[str, Any], float]:
        process = self._take()
        started = time.perf_counter()
        answer = process.ask(request, self._timeout, last=self._function is None)
        seconds = round(time.perf_counter() - started, 4)
        if self._function is None and process.alive and (code := process.finish()) and not answer.get("error"):
            answer["error"] = f"the process answered, and then ended with exit code {code}"
        if not process.alive:
            process.finish()
        with self._lock:
            self._busy.discard(process)
            if process.alive:
                self._idle.append(process)
        return answer, seconds

    def _take(self) -> "_Process":
        with self._lock:
            if self._closed:
                raise CancelledError
            fresh = not self._idle
            process = _Process(self._words) if fresh else self._idle.pop()
            self._busy.add(process)
        if fresh and self._function and (error := process.ask(b"", _IMPORT_SECONDS).get("error")):
            process.finish()
            remedy = "Name a function of one argument that can be imported from this folder"
            raise EvalgateError(f"{quote(self._function)} cannot be called ({quote(error)})", remedy)
        return process

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
            for process in self._idle:
                process.finish()


class _Process:
    def __init__(self, words: Sequence[str]) -> None:
        try:
            self._child: Any = subprocess.Popen(
                words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            raise EvalgateError(f"{quote(words[0])} cannot be started ({error.strerror})", "Check it") from None
        self.alive = True

    def ask(self, request: bytes, timeout: float, last: bool = False) -> dict[str, Any]:
        """With `last`, input ends after the request, so that a command which buffers its output answers too."""
        alarm = threading.Timer(timeout, self.kill)
        alarm.start()
        try:
            with suppress(OSError):
                self._child.stdin.write(request)
                self._child.stdin.close() if last else self._child.stdin.flush()
            while line := self._child.stdout.readline(MAX_RECORD_CHARS):
                if answer := _answer(line):
                    return answer
        finally:
            alarm.cancel()
        timed_out = not self.alive
        code = self.finish()
        if timed_out:
            return {"error": f"no answer within {timeout:g} seconds"}
        ending = "closed its output" if code is None else f"ended with exit code {code}"
        return {"error": f"the process {ending}, and gave no line of JSON with an output or an error"}

    def finish(self) -> int | None:
        """Let it flush its own logs and traces, and end whatever is left of it. It has no exit code if it lingered."""
        with suppress(OSError):
            self._child.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_EXIT_SECONDS)
        code: int | None = self._child.returncode
        self.kill()
        self._child.stdout.close()
        self._child.wait()
        return code

    def kill(self) -> None:
        """With its children, which could keep the pipe open."""
        was_alive, self.alive = self.alive, False
        if was_alive and sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._child.pid)], capture_output=True, check=False)
        elif was_alive:
            with suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)


def _answer(line: bytes) -> dict[str, Any] | None:
    """A line of a structured log can have an output or an error too, but it has a level."""
    try:
        found = msgspec.json.decode(line, type=dict)
    except (ValueError, RecursionError):
        return None
    return found if ("output" in found or found.get("error")) and "level" not in found else None
