"""The user's code in processes of its own, so that a crash or a hang costs one trial."""

import shlex
import shutil
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any, Literal

from evalgate.errors import EvalgateError
from evalgate.pack.child import Child
from evalgate.processes import Watchdog
from evalgate.redact import Redactor
from evalgate.text import quote

# `MODULE:FUNCTION`, or a command as a list of words.
Target = str | Sequence[str]
Role = Literal["system", "judge"]

_IMPORT_SECONDS = 120
_ANSWER_KEYS = {"system": "output", "judge": "passed"}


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

    def __init__(self, target: Target, timeout: float, redactor: Redactor, role: Role = "system") -> None:
        self._function = target if isinstance(target, str) else None
        self._words = _worker_command(target, role) if isinstance(target, str) else _located_command(target)
        self._answer_key = _ANSWER_KEYS[role]
        self._watchdog = Watchdog()
        self._timeout, self._redactor = timeout, redactor
        self._lock = threading.Lock()
        self._idle: list[Child] = []
        self._busy: set[Child] = set()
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
            self._watchdog.close()

    def _take(self) -> Child:
        """An idle process, or else a new one."""
        with self._lock:
            if self._closed:
                raise CancelledError
            is_new = not self._idle
            process = (
                Child(self._words, self._answer_key, self._watchdog, self._redactor) if is_new else self._idle.pop()
            )
            self._busy.add(process)
        if is_new and self._function:
            self._await_import(process)
        return process

    def _await_import(self, process: Child) -> None:
        error = process.ask(b"", _IMPORT_SECONDS).get("error")
        if error:
            process.finish()
            remedy = "Name a function of one argument that can be imported from this folder"
            raise EvalgateError(f"{quote(self._function)} cannot be called ({quote(error)})", remedy)

    def _give_back(self, process: Child) -> None:
        if not process.alive:
            process.finish()
        with self._lock:
            self._busy.discard(process)
            if process.alive:
                self._idle.append(process)


def _worker_command(function: str, role: Role) -> list[str]:
    module, _, name = function.rpartition(":")
    if not module or not name:
        raise EvalgateError(f"{quote(function)} names no function", "Write it as MODULE:FUNCTION")
    return [sys.executable, "-P", "-m", "evalgate.pack.worker", role, function]


def _located_command(words: Sequence[str]) -> list[str]:
    """The command with its program's whole path. Windows itself would find `npx.exe`, but not `npx.cmd`."""
    program = words[0] if words else ""
    path = shutil.which(program)
    if path is None:
        raise EvalgateError(f"there is no program {quote(program)}", "Check the command")
    return [path, *words[1:]]
