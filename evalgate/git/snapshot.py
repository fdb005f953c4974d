"""Files as they are in a commit, or in the index."""

import io
import os
import subprocess
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import IO

from evalgate.files.source import FieldMap, Source
from evalgate.git.command import GitError, git_settings, listed, login_settings
from evalgate.git.repository import Repository
from evalgate.text import quote

_READ_FILES = ("cat-file", "--batch", "--follow-symlinks")


class Snapshot:
    """A commit or tree. Use it in a `with` block, which ends the one git process that serves its files."""

    def __init__(self, repository: Repository, name: str, label: str) -> None:
        self.repository, self.name, self.label = repository, name, label
        self.lacking = f"not in commit {name[:7]}" if label else "not part of this commit"

    @classmethod
    def at(cls, repository: Repository, commit: str) -> "Snapshot":
        return cls(repository, commit, commit[:7] + ":")

    @classmethod
    def staged(cls, repository: Repository) -> "Snapshot":
        """What is being committed. Git's own variables, which a hook inherits, select the right index."""
        return cls(repository, repository.git("write-tree").decode().strip(), "")

    def __enter__(self) -> "Snapshot":
        return self

    def __exit__(self, *_: object) -> None:
        if reader := self.__dict__.pop("_reader", None):
            reader.communicate()

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        command = ["git", *_READ_FILES]
        return subprocess.Popen(command, cwd=self.repository.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def source(self, path: str, fields: FieldMap | None = None) -> Source | None:
        inside = self.repository.inside(path)
        if inside is None or "\n" in inside:
            return None
        content = self.read(inside)
        if content is None:
            return self._in_submodule(path, fields)
        if content.startswith(b"version https://git-lfs.github.com/spec/"):
            content = self.repository.git("cat-file", "--filters", f"{self.name}:{inside}")
        return Source.of_bytes(self.label + path, content, fields)

    def _in_submodule(self, path: str, fields: FieldMap | None) -> Source | None:
        """The file at the commit that this tree pins, if the submodule is checked out and has that commit."""
        holder = Repository.around(os.path.dirname(path))
        folder = self.repository.inside(holder.root) if holder else None
        if holder is None or not folder:
            return None
        pinned = self.repository.git("rev-parse", "--verify", "--quiet", f"{self.name}:{folder}").decode().strip()
        # A hook inherits variables that name the outer repository.
        in_submodule = {"GIT_DIR": os.path.join(holder.root, ".git")}
        with suppress(GitError):
            if pinned:
                content = holder.git("cat-file", "blob", f"{pinned}:{holder.inside(path)}", environment=in_submodule)
                return Source.of_bytes(self.label + path, content, fields)
        return None

    @cached_property
    def _may_need_login(self) -> bool:
        """Whether this is a partial clone, which fetches a file when it is first read."""
        return bool(login_settings() and self.repository.git("config", "--get-regexp", r"^remote\..*\.promisor$"))

    def _ask(self, request: bytes) -> IO[bytes]:
        if self._may_need_login:
            # Some versions of git report a file that they cannot fetch as missing, so there would be no retry.
            login = git_settings(os.environ, *login_settings())
            return io.BytesIO(self.repository.git(*_READ_FILES, environment=login, input=request))
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests
        assert replies
        requests.write(request)
        requests.flush()
        return replies

    def read(self, inside: str) -> bytes | None:
        """A file's content, by its path as git names it."""
        replies = self._ask(os.fsencode(f"{self.name}:{inside}\n"))
        header = replies.readline().split()
        if not header:
            raise GitError(
                f"git could not read {quote(inside)} from {self.name[:7]}", "Check the clone with `git fsck`"
            )
        if header[-1] == b"missing":
            return None
        content = replies.read(int(header[-1]))
        replies.read(1)
        return content if header[-2] == b"blob" else None

    @cached_property
    def names(self) -> list[str]:
        return listed(self.repository.git("ls-tree", "-rz", "--name-only", self.name))

    def matching(self, pattern: str) -> list[str]:
        wanted = (self.repository.inside(pattern) or "").split("/")
        found = [name for name in self.names if _matches(name.split("/"), wanted)]
        return sorted(os.path.relpath(os.path.join(self.repository.root, name)) for name in found)


def _matches(parts: list[str], pattern: list[str]) -> bool:
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or len(pattern) == 1 or _matches(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
