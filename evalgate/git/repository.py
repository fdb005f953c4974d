"""A repository: its commits and branches, and which files it tracks, ignores or sees as changed."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from evalgate.git.command import GitError, git_settings, listed, run_git
from evalgate.text import quote

DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")


class Repository:
    def __init__(self, root: str) -> None:
        self.root = root

    @classmethod
    def around(cls, folder: str) -> "Repository | None":
        """None outside a repository. Any other refusal by git is an error, or a base would be skipped unseen."""
        above = os.path.realpath(folder or ".")
        while not os.path.exists(os.path.join(above, ".git")):
            if above == os.path.dirname(above):
                return None
            above = os.path.dirname(above)
        return cls(above)

    def git(self, *arguments: str, environment: Mapping[str, str] | None = None, input: bytes = b"") -> bytes:
        return run_git(self.root, arguments, environment or {}, input)

    def resolve(self, ref: str) -> str | None:
        """The commit that a name stands for, if this clone has it."""
        found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return found.decode().strip() or None

    @property
    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def obtain(self, ref: str) -> str:
        """`resolve`, fetching the commit if it is missing, as it is from a shallow clone."""
        if commit := self.resolve(ref):
            return commit
        # A depth would make a full clone shallow.
        depth = ["--depth=1"] if self.is_shallow else []
        try:
            if ":" not in ref:
                wanted = ref.removeprefix("origin/")
                self.git("fetch", "--no-tags", *depth, "--end-of-options", "origin", wanted)
                commit = self.resolve("FETCH_HEAD")
        except GitError:
            commit = None
        if commit is None:
            cause = f"the base commit {quote(ref)} is not in this clone and cannot be fetched"
            raise GitError(cause, "Check the name; in CI, check out with `fetch-depth: 0`")
        return commit

    def parents(self) -> list[str]:
        """Read from the commit itself, because a shallow clone hides them from every other command."""
        header = self.git("cat-file", "commit", "HEAD").partition(b"\n\n")[0].decode(errors="replace")
        return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]

    def ancestry(self, commit: str, most: int | None, environment: Mapping[str, str] | None = None) -> list[str]:
        """The commit and those before it, the newest first, as far as this clone has them."""
        limit = [f"--max-count={most}"] if most else []
        return self.git("rev-list", *limit, commit, "--", environment=environment).decode().split()

    def date_of(self, commit: str) -> datetime:
        seconds = self.git("rev-list", "--timestamp", "--max-count=1", commit, "--").split()[0]
        return datetime.fromtimestamp(int(seconds), UTC)

    def fork_point(self) -> str | None:
        """Where the current branch left the default one."""
        default = self.default_branch()
        return default and self.merge_base(default)

    def default_branch(self, remote_only: bool = False) -> str | None:
        """The tip of a remote's default branch, `origin` first; or else of a local branch with such a name."""
        configured = self.git("config", "init.defaultBranch").decode().split()
        names = [*DEFAULT_BRANCHES[:2], *configured, *DEFAULT_BRANCHES[2:]]
        remotes = sorted(self.git("remote").decode().split(), key=lambda remote: remote != "origin")
        candidates = [f"refs/remotes/{remote}/{name}" for remote in remotes for name in ("HEAD", *names)]
        if not remote_only:
            candidates += [f"refs/heads/{name}" for name in names]
        tips = self._branches()
        return next((tips[name] for name in candidates if name in tips), None)

    def has_other_branches(self) -> bool:
        """Whether any branch but the current one, and its copies on remotes, is at another commit."""
        current = self.git("branch", "--show-current").decode().strip()
        head = self.resolve("HEAD")
        return any(tip != head and not name.endswith(f"/{current}") for name, tip in self._branches().items())

    def _branches(self) -> dict[str, str]:
        refs = self.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
        return dict(line.split() for line in os.fsdecode(refs).splitlines())

    def merge_base(self, commit: str) -> str | None:
        if self.resolve("HEAD") is None:
            return None
        return self.git("merge-base", "HEAD", commit).decode().strip() or None

    def ignores(self, path: str) -> bool:
        """Whether no commit would hold the file: it is ignored, outside the repository or in a submodule."""
        inside = self.inside(path)
        holder = Repository.around(os.path.dirname(path))
        if inside is None or holder is None or holder.root != self.root:
            return True
        return bool(self.git("check-ignore", "--", inside))

    def tracks(self, pattern: str) -> bool:
        inside = self.inside(pattern)
        return inside is not None and bool(self.git("ls-files", "--", inside))

    def tracked(self, patterns: Sequence[str]) -> list[str]:
        specs = self._pathspecs(patterns)
        return self._paths("ls-files", "-z", "--", *specs) if specs else []

    def has_any(self, pattern: str, commit: str) -> bool:
        """Whether a pattern matches a file that git does not ignore, now or in a commit."""
        specs = self._pathspecs([pattern])
        listing = ["ls-files", "--cached", "--others", "--exclude-standard", f"--with-tree={commit}", "--", *specs]
        return bool(specs and self.git(*listing))

    def changed(self, commit: str, tree: str | None, patterns: Sequence[str]) -> list[str]:
        """The files in which a tree, or else the disk, differs from a commit. With patterns, untracked ones count."""
        specs = self._pathspecs(patterns)
        if patterns and not specs:
            return []
        diff = ["diff", "--name-only", "-z", "--no-renames", commit]
        if tree:
            return self._paths(*diff, tree, "--", *specs)
        with self._copy_of_index() as environment:
            names = self._paths(*diff, "--", *specs, environment=environment)
        if specs:
            names += self._paths("ls-files", "-z", "--others", "--exclude-standard", "--", *specs)
        return sorted(names)

    @contextmanager
    def _copy_of_index(self) -> Iterator[dict[str, str]]:
        """`git diff` writes to the index when it finds a file that was touched but is the same."""
        import shutil
        import tempfile

        index = os.path.join(self.root, os.fsdecode(self.git("rev-parse", "--git-path", "index")).rstrip("\n"))
        with tempfile.TemporaryDirectory(prefix="evalgate-") as folder:
            copy = os.path.join(folder, "index")
            if os.path.exists(index):
                shutil.copy2(index, copy)
            yield {"GIT_INDEX_FILE": copy, **git_settings(os.environ, ("diff.autoRefreshIndex", "true"))}

    def _pathspecs(self, patterns: Sequence[str]) -> list[str]:
        inside = [self.inside(pattern) for pattern in patterns]
        return [f":(top,glob){pattern}" for pattern in inside if pattern is not None]

    def _paths(self, *arguments: str, environment: Mapping[str, str] | None = None) -> list[str]:
        """The files that a command lists, as seen from the working directory."""
        names = listed(self.git(*arguments, environment=environment))
        return [os.path.relpath(os.path.join(self.root, name)) for name in names]

    def blobs(self, commit: str) -> dict[str, str]:
        """Every file of a commit, with the name of its content."""
        entries = [line.split("\t", 1) for line in listed(self.git("ls-tree", "-rz", commit))]
        return {path: about.split()[2] for about, path in entries}

    def inside(self, path: str) -> str | None:
        """A path as git names it."""
        folder, name = os.path.split(os.path.abspath(path))
        full = os.path.join(os.path.realpath(folder), name)
        prefix = os.path.join(self.root, "")
        return full[len(prefix) :].replace(os.sep, "/") if full.startswith(prefix) else None
