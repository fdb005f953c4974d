"""The branch that holds the history. It is written with git's plumbing, which touches neither work tree nor index."""

import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from evalgate.errors import EvalgateError
from evalgate.gate.history.remote import Remote
from evalgate.git.command import GitError
from evalgate.text import quote

BRANCH = "evalgate-history"
_LOCAL, _FETCHED = f"refs/heads/{BRANCH}", f"refs/remotes/origin/{BRANCH}"
_TRIES = 40
_MOST_SECONDS_BETWEEN_TRIES = 3
# What git says when another writer got there first, or holds a lock in this clone.
_RACES = (
    "fetch first",
    "non-fast-forward",
    "cannot lock ref",
    "failed to update ref",
    ".lock",
    "shallow file has changed",
)
_ABOUT = {
    ".gitattributes": b"* -text\n",
    "README.md": b"`evalgate record` writes these files, and `evalgate trend` shows them. Do not edit them.\n",
}


class Branch:
    """The local branch holds what was recorded in this clone, on top of what `origin` had."""

    def __init__(self, remote: Remote) -> None:
        self.remote, self.repository = remote, remote.repository

    def fetch(self) -> None:
        if self.remote.exists:
            _patiently(self._fetch)

    def _fetch(self) -> None:
        # A depth would make a full clone shallow. A pattern may match nothing, where a name must exist.
        depth = ["--depth=1"] if self.repository.is_shallow else []
        options = [
            "--quiet",
            "--no-tags",
            "--no-auto-gc",
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--prune",
        ]
        self.remote.git("fetch", *options, *depth, "origin", f"+{_LOCAL}*:{_FETCHED}*")

    def tip(self, published_only: bool = False) -> str | None:
        """The local branch if it has all that was fetched, and else what was fetched."""
        local, fetched = self.repository.resolve(_LOCAL), self.repository.resolve(_FETCHED)
        if published_only and self.remote.exists:
            return fetched
        if local and fetched and self._shared(local, fetched) != fetched:
            return fetched
        return local or fetched

    def catch_up(self) -> None:
        """Put the records that were never pushed on top of what was fetched."""
        if self.repository.resolve(_LOCAL):
            _patiently(lambda: self._advance({}, "Add records"))

    def add(self, files: Mapping[str, bytes], message: str) -> None:
        blobs = {path: self._stored(content) for path, content in {**_ABOUT, **files}.items()}
        _patiently(lambda: self._advance(blobs, message))

    def push(self) -> None:
        """Another writer may get there first. Nothing is ever overwritten, so it is enough to try again on top."""
        if not self.remote.exists:
            raise EvalgateError("there is no remote `origin` to push to", "Add it with `git remote add origin URL`")
        try:
            _patiently(self._push_once)
        except GitError as error:
            raise _refusal(error) from None

    def _push_once(self) -> None:
        self._fetch()
        tip = self._advance({}, "Add records")
        if tip and tip != self.repository.resolve(_FETCHED):
            self.remote.git(
                "push", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "origin", f"{tip}:{_LOCAL}"
            )
            # A clone of one branch does not follow its pushes to others.
            with suppress(GitError):
                self.repository.git("update-ref", _FETCHED, tip)

    def _advance(self, blobs: dict[str, str], message: str) -> str | None:
        """Move the local branch to a commit that has what was fetched, its own unpublished files, and these."""
        local, parent = self.repository.resolve(_LOCAL), self.tip()
        if local and parent and parent != local:
            published = self._files(self._shared(local, parent))
            blobs = {path: blob for path, blob in self._files(local).items() if path not in published} | blobs
        present = self._files(parent)
        added = {path: blob for path, blob in blobs.items() if path not in present}
        tip = self._commit(parent, added, message) if added else parent
        if tip and tip != local:
            self.repository.git("update-ref", _LOCAL, tip, local or "")
        return tip

    def _shared(self, one: str, other: str) -> str | None:
        return one if one == other else self.repository.git("merge-base", one, other).decode().strip() or None

    def _files(self, commit: str | None) -> dict[str, str]:
        return self.repository.blobs(commit) if commit else {}

    def _stored(self, content: bytes) -> str:
        return self.repository.git("hash-object", "-w", "--stdin", input=content).decode().strip()

    def _commit(self, parent: str | None, blobs: dict[str, str], message: str) -> str:
        """fast-import needs a name for the commit, and `reset` takes that away again."""
        lines = ["commit refs/evalgate/draft", "mark :1", "committer evalgate <> now", "data <<END", message, "END"]
        lines += [f"from {parent}"] if parent else []
        lines += [f"M 100644 {blob} {path}" for path, blob in blobs.items()]
        lines += ["", "get-mark :1", "reset refs/evalgate/draft", ""]
        script = "\n".join(lines).encode()
        return self.repository.git("fast-import", "--quiet", "--date-format=now", input=script).decode().strip()


def _patiently(attempt: Callable[[], object]) -> None:
    for tries in range(1, _TRIES + 1):
        try:
            attempt()
        except GitError as error:
            if tries == _TRIES or not any(sign in error.said for sign in _RACES):
                raise
            time.sleep(random.uniform(0, min(_MOST_SECONDS_BETWEEN_TRIES, 0.1 * tries)))
        else:
            return


def _refusal(error: GitError) -> EvalgateError:
    said = error.said.lower()
    remedy = "Put that right, and run `evalgate record --push` again; the record is kept in this clone"
    if any(sign in said for sign in ("gh013", "gh006", "protected branch", "rule violation")):
        remedy = f"Exempt the branch `{BRANCH}` from the rule, which may ask for pull requests or signed commits"
    elif any(sign in said for sign in ("403", "permission", "denied", "authentication", "could not read username")):
        remedy = "Give it the right to push; on GitHub, the job needs `permissions: contents: write`"
    return EvalgateError(f"the history could not be pushed ({quote(error.summary)})", remedy)
