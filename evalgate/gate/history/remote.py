"""Talking to `origin`."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from evalgate.git.command import Setting, git_settings, listed
from evalgate.git.repository import Repository

# The settings that say where a remote is and how to log in to it.
_CONNECTION = r"^(remote\.origin\.url|core\.(sshcommand|askpass)|(http|credential|url|protocol|ssh)\..*)$"


@dataclass
class Remote:
    repository: Repository

    @property
    def exists(self) -> bool:
        return bool(self.repository.git("config", "remote.origin.url"))

    def git(self, *arguments: str, settings: Sequence[Setting] = ()) -> bytes:
        return self.repository.git(*arguments, environment=git_settings(os.environ, *settings))

    def ancestry(self, commit: str, most: int | None) -> list[str]:
        """`Repository.ancestry`, also beyond the end of a shallow clone.

        The bare commits are fetched into a scratch repository, which is quick at any size and leaves the clone alone.
        """
        repository = self.repository
        if not repository.is_shallow or not self.exists:
            return repository.ancestry(commit, most)
        ends = repository.git("rev-list", "--max-parents=0", commit, "--").decode().split()
        objects = repository.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
        with tempfile.TemporaryDirectory(prefix="evalgate-") as folder:
            scratch = f"--git-dir={folder}"
            repository.git(scratch, "init", "--bare", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
            depth = [f"--depth={most}"] if most else []
            fetch = ["fetch", "--quiet", "--no-tags", "--no-auto-gc", "--filter=tree:0", *depth, "origin", *ends]
            self.git(scratch, *fetch, settings=self._connection())
            both = {"GIT_DIR": folder, "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.fsdecode(objects).rstrip("\n")}
            return repository.ancestry(commit, most, both)

    def _connection(self) -> list[Setting]:
        entries = listed(self.repository.git("config", "--null", "--get-regexp", _CONNECTION))
        settings = [entry.partition("\n") for entry in entries]
        return [(key, value if has_value else "true") for key, has_value, value in settings]
