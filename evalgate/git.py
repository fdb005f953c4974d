"""Files as they are on disk, in the index, or in a commit."""

import glob
import io
import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import cached_property
from typing import IO, Protocol

from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.text import quote

DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")
# No prompt, and messages in the language that we look for in them.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"}

_READ_FILES = ("cat-file", "--batch", "--follow-symlinks")

Setting = tuple[str, str]
_login: list[Setting] = []


def log_in_with(settings: Sequence[Setting]) -> None:
    """For where the checkout left git no way to log in. Only short-lived processes get them, never the user's."""
    _login[:] = settings


def git_settings(environment: Mapping[str, str], *settings: Setting) -> dict[str, str]:
    """Variables that add settings to git's, without putting them on a command line or in a file."""
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


class Tree(Protocol):
    """Paths are relative to the working directory, whichever the tree."""

    lacking: str  # how to say that a file is not in it

    def source(self, path: str, fields: FieldMap | None = None) -> Source | None: ...

    def matching(self, pattern: str) -> list[str]: ...


class Disk:
    lacking = "absent"

    def __init__(self) -> None:
        self._files: dict[str, Source] = {}

    def source(self, path: str, fields: FieldMap | None = None) -> Source | None:
        if not os.path.exists(path):
            return None
        if path not in self._files:
            self._files[path] = Source.of(path)
        return self._files[path].mapped_by(fields)

    def matching(self, pattern: str) -> list[str]:
        return sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))


def find(tree: Tree, pattern: str, fields: FieldMap | None = None) -> list[Source]:
    """The file of that name, or else those that match it as a glob."""
    if source := tree.source(pattern, fields):
        return [source]
    paths = tree.matching(pattern) if glob.has_magic(pattern) else []
    return [source for path in paths if (source := tree.source(path, fields))]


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
        """Any command may fetch, in a partial clone or through LFS. So any that fails is tried again logged in."""
        variables = {**os.environ, **_UNATTENDED, **(environment or {})}
        try:
            return self._run(arguments, variables, input)
        except GitError:
            if not _login:
                raise
        return self._run(arguments, variables | git_settings(variables, *_login), input)

    def _run(self, arguments: Sequence[str], variables: Mapping[str, str], input: bytes) -> bytes:
        try:
            done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, input=input, env=variables)
        except FileNotFoundError:
            raise EvalgateError("git is not installed", "Install it, so that the base commit can be read") from None
        if done.returncode > 1 or (done.returncode and done.stderr):
            raise GitError.of(arguments[0], done.stderr.decode(errors="replace"))
        return done.stdout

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
        listed = self.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
        return dict(line.split() for line in os.fsdecode(listed).splitlines())

    def merge_base(self, commit: str) -> str | None:
        return self.resolve("HEAD") and (self.git("merge-base", "HEAD", commit).decode().strip() or None)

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
        names = os.fsdecode(self.git(*arguments, environment=environment)).split("\0")[:-1]
        return [os.path.relpath(os.path.join(self.root, name)) for name in names]

    def blobs(self, commit: str) -> dict[str, str]:
        """Every file of a commit, with the name of its content."""
        entries = [line.split("\t", 1) for line in os.fsdecode(self.git("ls-tree", "-rz", commit)).split("\0")[:-1]]
        return {path: about.split()[2] for about, path in entries}

    def inside(self, path: str) -> str | None:
        """A path as git names it."""
        folder, name = os.path.split(os.path.abspath(path))
        full = os.path.join(os.path.realpath(folder), name)
        prefix = os.path.join(self.root, "")
        return full[len(prefix) :].replace(os.sep, "/") if full.startswith(prefix) else None

    def staged(self) -> "Snapshot":
        """What is being committed. Git's own variables, which a hook inherits, select the right index."""
        return Snapshot(self, self.git("write-tree").decode().strip(), "")

    def at(self, commit: str) -> "Snapshot":
        return Snapshot(self, commit, commit[:7] + ":")


class GitError(EvalgateError):
    said = ""  # by git, if it was git that refused

    @classmethod
    def of(cls, command: str, said: str) -> "GitError":
        first_line = said.strip().partition("\n")[0]
        error = cls(f"git {command} failed ({quote(first_line)})", "Put that right and run this again")
        error.said = said
        return error

    @property
    def summary(self) -> str:
        """What git and the server said, without git's hints or a password in an address."""
        lines = [line.strip() for line in self.said.splitlines() if not line.startswith(("hint:", "To "))]
        return re.sub(r"://[^/\s]*@", "://", " ".join(line.removeprefix("remote:") for line in lines)) or self.cause


class Snapshot:
    """A commit or tree. Use it in a `with` block, which ends the one git process that serves its files."""

    def __init__(self, repository: Repository, name: str, label: str) -> None:
        self.repository, self.name, self.label = repository, name, label
        self.lacking = f"not in commit {name[:7]}" if label else "not part of this commit"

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
        own = {"GIT_DIR": os.path.join(holder.root, ".git")}
        with suppress(GitError):
            if pinned:
                content = holder.git("cat-file", "blob", f"{pinned}:{holder.inside(path)}", environment=own)
                return Source.of_bytes(self.label + path, content, fields)
        return None

    @cached_property
    def _may_need_login(self) -> bool:
        """Whether this is a partial clone, which fetches a file when it is first read."""
        return bool(_login and self.repository.git("config", "--get-regexp", r"^remote\..*\.promisor$"))

    def _ask(self, request: bytes) -> IO[bytes]:
        if self._may_need_login:
            # Some versions of git report a file that they cannot fetch as missing, so there would be no retry.
            login = git_settings(os.environ, *_login)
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
        return os.fsdecode(self.repository.git("ls-tree", "-rz", "--name-only", self.name)).split("\0")[:-1]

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
