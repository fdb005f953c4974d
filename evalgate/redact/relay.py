"""Passing on what a user's program prints, which in CI goes to a public log."""

import os
import re
from contextlib import suppress
from io import BufferedReader

from evalgate.errors import EvalgateError
from evalgate.redact import Redactor
from evalgate.text import inert

_MOST_HELD_BYTES = 1 << 20


def relay(pipe: BufferedReader, redactor: Redactor) -> None:
    """Copy it to standard error until it ends, in whole lines, since half a secret matches no pattern."""
    held = b""
    with pipe:
        while chunk := pipe.read1():
            held += chunk
            ready = _whole_part(held)
            if not ready and len(held) > _MOST_HELD_BYTES:
                ready = len(held)
            _show(held[:ready], redactor)
            held = held[ready:]
    _show(held, redactor)


def _whole_part(held: bytes) -> int:
    """The length of the lines that have ended, up to a private key that has not."""
    key = held.rfind(b"-----BEGIN ")
    end = key if key > held.rfind(b"-----END ") else len(held)
    return held.rfind(b"\n", 0, end) + 1


def _show(content: bytes, redactor: Redactor) -> None:
    # The pipe has to be emptied whatever happens, or the program would wait for ever.
    with suppress(OSError, EvalgateError), open(os.dup(2), "wb") as standard_error:
        text = re.sub(r"\x1b\[[0-9;]*m", "", content.decode(errors="replace"))
        standard_error.write(inert(redactor.text(text)).encode())
