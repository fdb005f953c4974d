"""One process of the user's, to which we send a line of JSON and from which we await one."""

import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.source import MAX_RECORD_CHARS, Record
from evalgate.processes import Watchdog, kill_with_children
from evalgate.redact import Redactor
from evalgate.redact.relay import relay
from evalgate.text import quote

_EXIT_SECONDS = 2
_POLL_SECONDS = 0.05
_RELAY_SECONDS = 0.5


class Child:
    """A line of its output is an answer if it has the key `answer_key`, or an error."""

    def __init__(self, words: Sequence[str], answer_key: str, watchdog: Watchdog, redactor: Redactor) -> None:
        try:
            self._process: Any = subprocess.Popen(
                words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            raise EvalgateError(f"{quote(words[0])} cannot be started ({error.strerror})", "Check it") from None
        watchdog.watch(self._process.pid)
        self._relay = threading.Thread(target=relay, args=(self._process.stderr, redactor), daemon=True)
        self._relay.start()
        self.alive = True
        self._answer_key, self._watchdog = answer_key, watchdog
        self._answer: Record | None = None
        self._pipes_in_use = False

    def ask(self, request: bytes, timeout: float, last: bool = False) -> Record:
        """Send a line and wait for the answer. `last` ends the input, so that a command that buffers answers too."""
        # A helper of the child's can hold the pipes open for ever, so they are left to a thread that we can abandon.
        self._answer, self._pipes_in_use = None, True
        exchange = threading.Thread(target=self._exchange, args=(request, last), daemon=True)
        exchange.start()
        deadline = time.monotonic() + timeout
        while exchange.is_alive() and self._process.poll() is None and time.monotonic() < deadline:
            exchange.join(_POLL_SECONDS)
        if self._pipes_in_use and self._process.poll() is None:
            self.kill()
            exchange.join(_POLL_SECONDS)
            return {"error": f"no answer within {timeout:g} seconds"}
        # It may have answered just before it ended.
        exchange.join(_EXIT_SECONDS)
        if self._answer is not None:
            return self._answer
        code = self.finish()
        ending = "closed its output" if code is None else f"ended with exit code {code}"
        return {"error": f"the process {ending}, and gave no line of JSON with `{self._answer_key}` or `error`"}

    def finish(self) -> int | None:
        """Let it flush its own logs and traces, and end whatever is left of it. It has no exit code if it lingered."""
        self._close(self._process.stdin)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        code: int | None = self._process.returncode
        self.kill()
        self._close(self._process.stdout)
        self._process.wait()
        self._relay.join(_RELAY_SECONDS)
        return code

    def kill(self) -> None:
        if not self.alive:
            return
        self.alive = False
        kill_with_children(self._process)
        self._watchdog.forget(self._process.pid)

    def _exchange(self, request: bytes, last: bool) -> None:
        with suppress(OSError):
            self._process.stdin.write(request)
            self._process.stdin.flush()
            if last:
                self._process.stdin.close()
        while self._answer is None and (line := self._process.stdout.readline(MAX_RECORD_CHARS)):
            self._answer = _answer_on(line, self._answer_key)
        self._pipes_in_use = False

    def _close(self, pipe: Any) -> None:
        # Closing a pipe would wait for the thread that is stuck on it.
        if not self._pipes_in_use:
            with suppress(OSError):
                pipe.close()


def _answer_on(line: bytes, answer_key: str) -> Record | None:
    try:
        record = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return None
    # A line of a structured log can have an output or an error too, but it has a level.
    if not isinstance(record, dict) or "level" in record:
        return None
    return record if answer_key in record or record.get("error") else None
