"""The user's code in processes of its own, so that a crash or a hang costs one trial."""

import shlex
import shutil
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
from evalgate.processes import kill_with_children
from evalgate.text import quote

_IMPORT_SECONDS = 120
_EXIT_SECONDS = 2


def command_words(command: str) -> list[str]:
    """Split as a shell would, except that on Windows a backslash belongs to a path."""
    if sys.platform == "win32":
        command = command.replace("\\", "\\\\")
    try:
        return shlex.split(command)
    except ValueError as error:
        raise EvalgateError(f"the command cannot be split into words ({error})", "Check its quotes") from None


class Runner:
    """Passes requests to the user's code, from any number of threads.

    A Python function's process serves case after case, as its imports may be slow. A command starts afresh for each.
    """

    def __init__(self, target: str | Sequence[str], timeout: float) -> None:
        self._function = target if isinstance(target, str) else None
        self._words = _worker_command(target) if isinstance(target, str) else _existing_command(target)
        self._timeout = timeout
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._closed = False

    def ask(self, request: bytes) -> tuple[dict[str, Any], float]:
        """The answer, and the seconds that it took."""
        is_command = self._function is None
        process = self._take()
        started = time.perf_counter()
        answer = process.ask(request, self._timeout, last=is_command)
        seconds = round(time.perf_counter() - started, 4)
        if is_command and process.alive:
            exit_code = process.finish()
            if exit_code and not answer.get("error"):
                answer["error"] = f"the process answered, and then ended with exit code {exit_code}"
        self._give_back(process)
        return answer, seconds

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
            for process in self._idle:
                process.finish()

    def _take(self) -> "_Process":
        """An idle process, or else a new one."""
        with self._lock:
            if self._closed:
                raise CancelledError
            is_new = not self._idle
            process = _Process(self._words) if is_new else self._idle.pop()
            self._busy.add(process)
        if is_new and self._function:
            self._await_import(process)
        return process

    def _await_import(self, process: "_Process") -> None:
        error = process.ask(b"", _IMPORT_SECONDS).get("error")
        if error:
            process.finish()
            remedy = "Name a function of one argument that can be imported from this folder"
            raise EvalgateError(f"{quote(self._function)} cannot be called ({quote(error)})", remedy)

    def _give_back(self, process: "_Process") -> None:
        if not process.alive:
            process.finish()
        with self._lock:
            self._busy.discard(process)
            if process.alive:
                self._idle.append(process)


def _worker_command(function: str) -> list[str]:
    module, _, name = function.rpartition(":")
    if not module or not name:
        raise EvalgateError(f"{quote(function)} names no function", "Write it as MODULE:FUNCTION")
    return [sys.executable, "-P", "-m", "evalgate.pack.worker", function]


def _existing_command(words: Sequence[str]) -> list[str]:
    program = words[0] if words else ""
    if not shutil.which(program):
        raise EvalgateError(f"there is no program {quote(program)}", "Check `--command`")
    return list(words)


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
        """Send a line and wait for the answer. `last` ends the input, so that a command that buffers answers too."""
        alarm = threading.Timer(timeout, self.kill)
        alarm.start()
        try:
            with suppress(OSError):
                self._child.stdin.write(request)
                self._child.stdin.flush()
                if last:
                    self._child.stdin.close()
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
        """End it with its children, which could keep the pipe open."""
        if not self.alive:
            return
        self.alive = False
        kill_with_children(self._child)


def _answer(line: bytes) -> dict[str, Any] | None:
    """The answer on a line of output, if it is one."""
    try:
        record = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return None
    # A line of a structured log can have an output or an error too, but it has a level.
    if not isinstance(record, dict) or "level" in record:
        return None
    return record if "output" in record or record.get("error") else None
