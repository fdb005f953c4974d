"""The base commit in a temporary worktree, with the user's environment but its own code."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from typing import NamedTuple

from evalgate.errors import EvalgateError
from evalgate.git.command import GitError, git_settings, listed
from evalgate.git.repository import Repository
from evalgate.text import quote

# Ignored files that were made from this change's code, or that hold its replies.
_DERIVED = (".evalgate", "*cache*", "build", "dist", "target", ".next", "*.egg-info", "*.pyc")
_MOST_COPIED_BYTES = 50 << 20
_REDIRECT = os.path.join(os.path.dirname(__file__), "redirect")


class Checkout(NamedTuple):
    """`origin` is the user's work tree."""

    origin: str
    root: str

    def counterpart(self, path: str) -> str:
        """The same place in this checkout. What is outside the repository stays where it is."""
        real = os.path.realpath(path)
        if not os.path.join(real, "").startswith(os.path.join(self.origin, "")):
            return path
        return os.path.normpath(os.path.join(self.root, os.path.relpath(real, self.origin)))

    def environment(self, users: Mapping[str, str]) -> dict[str, str]:
        """Paths into the work tree lead into this checkout, and so do Python's imports."""
        variables = {name: value for name, value in users.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
        for name, value in variables.items():
            if self.origin in value or users.get("PWD", self.origin) in value:
                variables[name] = os.pathsep.join(map(self._redirected, value.split(os.pathsep)))
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [_REDIRECT, variables.get("PYTHONPATH")]))
        # `uv run` would install this checkout into the user's environment.
        return variables | {"EVALGATE_WORK_TREE": self.origin, "EVALGATE_BASE_TREE": self.root, "UV_NO_SYNC": "1"}

    def _redirected(self, path: str) -> str:
        here = self.counterpart(path) if os.path.isabs(path) else path
        is_shared = os.path.realpath(here) == os.path.realpath(path)
        return here if os.path.exists(here) and not is_shared else path


class Outputs(NamedTuple):
    """What this change's eval made, which the base must not find: its results, and all written `since` it began.

    `patterns` are real paths.
    """

    patterns: Sequence[str]
    since: float

    def include(self, path: str) -> bool:
        return any(fnmatch(os.path.basename(path), pattern) for pattern in _DERIVED) or self.was_written(path)

    def was_written(self, path: str) -> bool:
        is_new = os.path.isfile(path) and os.path.getmtime(path) >= self.since
        return is_new or any(fnmatch(path, pattern) for pattern in self.patterns)

    def among(self, folder: str, names: Sequence[str]) -> list[str]:
        return [name for name in names if self.include(os.path.join(folder, name))]


@contextmanager
def checked_out(repository: Repository, commit: str, outputs: Outputs) -> Iterator[Checkout]:
    folder = os.path.realpath(tempfile.mkdtemp(prefix="evalgate-base-"))
    checkout = Checkout(repository.root, os.path.join(folder, os.path.basename(repository.root)))
    settings = git_settings(os.environ, ("core.hooksPath", os.devnull))
    try:
        repository.git("worktree", "add", "--quiet", "--detach", checkout.root, commit, environment=settings)
        try:
            _add_ignored_files(repository, checkout, outputs)
        except OSError as error:
            raise EvalgateError(f"the ignored files cannot be copied ({quote(error)})", "Check them") from None
        yield checkout
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(GitError):
            repository.git("worktree", "remove", "--force", checkout.root)


def _add_ignored_files(repository: Repository, checkout: Checkout, outputs: Outputs) -> None:
    """Such as `.env` and data. They are copied, so that the base cannot write to them, unless they are large."""
    ignored = repository.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    for inside in listed(ignored):
        source = os.path.normpath(os.path.join(checkout.origin, inside))
        target = os.path.normpath(os.path.join(checkout.root, inside))
        if outputs.include(source) or os.path.lexists(target) or not os.path.isdir(os.path.dirname(target)):
            continue
        if os.path.basename(source) == "node_modules":
            _link_packages(source, target, checkout)
        elif os.path.exists(os.path.join(source, "pyvenv.cfg")):
            os.symlink(source, target)
        elif _is_large(source):
            _link_around(_written_in(source, outputs), source, target)
        elif os.path.isdir(source):
            shutil.copytree(source, target, symlinks=True, ignore=outputs.among)
        elif os.path.isfile(source):
            shutil.copy2(source, target)


def _written_in(top: str, outputs: Outputs) -> set[str]:
    """The files under it that this change's eval made, and every folder that leads to one."""
    written: set[str] = set()
    for folder, folders, files in os.walk(top, topdown=False):
        written.update(filter(outputs.was_written, (os.path.join(folder, name) for name in files)))
        if any(os.path.join(folder, name) in written for name in [*folders, *files]):
            written.add(folder)
    return written


def _link_around(left_out: set[str], source: str, target: str) -> None:
    if source not in left_out:
        os.symlink(source, target)
    elif os.path.isdir(source):
        os.mkdir(target)
        for name in os.listdir(source):
            _link_around(left_out, os.path.join(source, name), os.path.join(target, name))


def _link_packages(source: str, target: str, checkout: Checkout) -> None:
    """A workspace's own packages are links into the work tree."""
    os.mkdir(target)
    for entry in os.scandir(source):
        link, real = os.path.join(target, entry.name), os.path.realpath(entry.path)
        if entry.name.startswith("@"):
            _link_packages(entry.path, link, checkout)
        elif "node_modules" in real.split(os.sep):
            os.symlink(real, link)
        else:
            os.symlink(checkout.counterpart(real), link)


def _is_large(path: str) -> bool:
    size = os.lstat(path).st_size
    for folder, _, names in os.walk(path):
        size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
        if size > _MOST_COPIED_BYTES:
            break
    return size > _MOST_COPIED_BYTES
