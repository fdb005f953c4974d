"""Writers take turns at a file, and clear up after those that were killed."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from evalgate.errors import EvalgateError

_WAIT_SECONDS = 600


@contextmanager
def locked(*paths: str | os.PathLike[str] | None) -> Iterator[None]:
    """Hold this from reading a file to writing it back. The system releases the lock of a process that dies."""
    names = {os.path.realpath(path): os.fspath(path) for path in paths if path and not _is_device(path)}
    with ExitStack() as held:
        # In one order, so that two writers never wait for each other.
        for target in sorted(names):
            _lock(held, _hidden(target, "lock"), names[target])
        yield


def _is_device(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _lock(held: ExitStack, lock_file: str, name: str) -> None:
    import filelock

    try:
        held.enter_context(filelock.FileLock(lock_file, timeout=_WAIT_SECONDS))
    except filelock.Timeout:
        cause = f"has been in use by another evalgate for {_WAIT_SECONDS // 60} minutes"
        raise EvalgateError(cause, "Wait for that one, or end it", name) from None
    except OSError as error:
        raise EvalgateError(f"cannot be written ({error.strerror})", "Check the path and free space", name) from None
    # It goes while it is still held. A writer that was waiting for it notices, and makes another.
    held.callback(_remove, lock_file)


@contextmanager
def new_draft(target: str) -> Iterator[str]:
    """An empty file beside the target, which is gone afterwards. So are the drafts that killed writers left."""
    _clear_drafts(target)
    with ExitStack() as held:
        draft = ""
        # Until it is marked as in use, another writer may clear it.
        while not os.path.exists(draft):
            draft = _hidden(target, f"{os.urandom(4).hex()}.tmp")
            held.callback(_remove, draft)
            open(draft, "xb").close()
            with suppress(OSError):
                _mark_in_use(held, draft, wait=True)
        yield draft


def _clear_drafts(target: str) -> None:
    folder, start = os.path.split(_hidden(target, ""))
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(start) and re.fullmatch(r"[0-9a-f]{8}\.tmp", name[len(start) :]):
                with suppress(OSError), ExitStack() as held:
                    _mark_in_use(held, os.path.join(folder, name), wait=False)
                    os.unlink(os.path.join(folder, name))


def _mark_in_use(held: ExitStack, draft: str, wait: bool) -> None:
    """Windows needs no mark, as it does not delete a file that is open. Every write would pay to import filelock."""
    if sys.platform != "win32":
        import fcntl

        descriptor = os.open(draft, os.O_RDWR)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


def _hidden(target: str, ending: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".{name[:100]}.{ending}")


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
