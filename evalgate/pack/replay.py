"""A pack's cases against the user's code, in processes of their own, so that a crash or a hang costs one case."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import Any

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.source import MAX_RECORD_CHARS, Input, Source
from evalgate.files.write import canonical
from evalgate.importers.trace_records import read_steps
from evalgate.pack.checks import Checker
from evalgate.pack.model import Case, Fixture, Pack, read_pack
from evalgate.redact import Redactor
from evalgate.run import Row
from evalgate.text import quote

DEFAULT_TIMEOUT = 60.0
NOTHING_TO_REPLAY = "the case has no input, expectation or recording; add one to its incident or trace"
_IMPORT_SECONDS = 120
_EXIT_SECONDS = 2


def replay(
    pack: Pack | Input,
    target: str | Sequence[str],
    *,
    trials: int = 1,
    jobs: int = 1,
    timeout: float = DEFAULT_TIMEOUT,
    redactor: Redactor | None = None,
    on_done: Callable[[int], None] = lambda _: None,
) -> list[Row]:
    """`target` is `MODULE:FUNCTION`, or a command as a list of words. `timeout` is in seconds, for each trial."""
    pack = pack if isinstance(pack, Pack) else read_pack(pack)
    session = Session(pack, redactor or Redactor())
    runner = _Runner(target, timeout)

    def run(case: Case, trial: int) -> Row:
        request = session.request(case, trial)
        answer, seconds = runner.ask(request) if request else ({"error": NOTHING_TO_REPLAY}, None)
        row = session.row(case, answer)
        row.trial, row.latency = trial, seconds
        return row

    with ThreadPoolExecutor(jobs) as pool:
        try:
            futures = [pool.submit(run, case, trial) for case in pack.cases for trial in range(trials)]
            for future in as_completed(futures):
                future.result()
                on_done(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.close()
    return [future.result() for future in futures]


def command_words(command: str) -> list[str]:
    """Split as a shell would, except that on Windows a backslash belongs to a path."""
    try:
        return shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise EvalgateError(f"the command cannot be split into words ({error})", "Check its quotes") from None


class Session:
    """The two ends of the protocol: a case as a request, and an answer as a row."""

    def __init__(self, pack: Pack, redactor: Redactor) -> None:
        self._fixtures = {fixture.case_id: fixture for fixture in pack.fixtures}
        self._checker = Checker(pack, redactor)

    def request(self, case: Case, trial: int) -> bytes | None:
        """None for a case that is only a title, which any code would pass."""
        fixture = self._fixtures.get(case.case_id, Fixture(case.case_id))
        if case.given is None and case.needs_expectation and not fixture.steps and not fixture.error:
            return None
        keys = ("op", "input", "output", "status", "detail")
        recorded = [{key: getattr(step, key) for key in keys} for step in fixture.steps]
        request = {"id": case.case_id, "trial": trial, "entrypoint": case.entrypoint, "input": case.given}
        return msgspec.json.encode(request | {"recorded": recorded}) + b"\n"

    def row(self, case: Case, answer: dict[str, Any]) -> Row:
        try:
            steps = read_steps(Source("the answer"), answer.get("steps") or [])
        except EvalgateError as invalid:
            return self._checker.crashed(case, str(invalid))
        if answer.get("id", case.case_id) != case.case_id:
            return self._checker.crashed(case, f"the answer is for another case, {answer['id']}")
        if error := answer.get("error"):
            return self._checker.crashed(case, error if isinstance(error, str) else canonical(error).decode(), steps)
        return self._checker.reported(case, answer.get("output"), None if answer.get("steps") is None else steps)


class _Runner:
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
        if self._function is None or not process.alive:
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
                with suppress(ValueError, RecursionError):
                    answer = msgspec.json.decode(line)
                    if isinstance(answer, dict) and ("output" in answer or answer.get("error")):
                        return answer
        finally:
            alarm.cancel()
        timed_out = not self.alive
        code = self.finish()
        if timed_out:
            return {"error": f"no answer within {timeout:g} seconds"}
        return {"error": f"the process ended with exit code {code} and no line of JSON with an output or an error"}

    def finish(self) -> int:
        """Let it flush its own logs and traces, and then end whatever is left of it."""
        with suppress(OSError):
            self._child.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_EXIT_SECONDS)
        self.kill()
        self._child.stdout.close()
        return int(self._child.wait())

    def kill(self) -> None:
        """With its children, which could keep the pipe open."""
        was_alive, self.alive = self.alive, False
        if was_alive and sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._child.pid)], capture_output=True, check=False)
        elif was_alive:
            with suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
