"""The files of the project that is being set up."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from evalgate.git.command import listed
from evalgate.git.repository import Repository

_FOREIGN_FOLDERS = ("node_modules", "site-packages", "__pycache__", "vendor")
_MOST_BYTES, _MOST_TEXT_BYTES = 100 << 20, 1 << 20


class Project:
    """What is below the working directory."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._texts: dict[str, str] = {}

    @cached_property
    def files(self) -> list[str]:
        """Ignored ones too, since results often are."""
        return list(_walk())

    @cached_property
    def own_files(self) -> list[str]:
        """Those that a checkout in CI will have, once everything is committed."""
        output = self.repository.git("-C", os.getcwd(), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted({name for name in listed(output) if os.path.isfile(name)})

    def named(self, *patterns: str) -> list[str]:
        """Own files, by their last name."""
        return [path for path in self.own_files if any(fnmatch(os.path.basename(path), each) for each in patterns)]

    def text(self, path: str) -> str:
        """For searching; empty if there is no such file, or it is too large to be code."""
        if path not in self._texts:
            is_code = os.path.isfile(path) and os.path.getsize(path) <= _MOST_TEXT_BYTES
            self._texts[path] = Path(path).read_text("utf-8", "replace") if is_code else ""
        return self._texts[path]


def _walk() -> Iterator[str]:
    for folder, folders, names in os.walk("."):
        folders[:] = sorted(n for n in folders if n == ".deepeval" or not (n.startswith(".") or n in _FOREIGN_FOLDERS))
        for name in sorted(names):
            path = os.path.relpath(os.path.join(folder, name))
            if os.path.isfile(path) and os.path.getsize(path) <= _MOST_BYTES:
                yield path.replace(os.sep, "/")
