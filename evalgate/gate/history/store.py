"""Reading a project's records from one commit of the history's branch."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.gate.history.branch import BRANCH, Branch
from evalgate.gate.history.record import (
    COMMIT_CHARS,
    DAMAGED,
    CaseList,
    Entry,
    Name,
    case_list_path,
    parse_name,
    read_case_list,
    read_record,
    suite_folder,
)
from evalgate.gate.history.remote import Remote
from evalgate.gate.options import NO_HISTORY
from evalgate.git.command import GitError
from evalgate.git.snapshot import Snapshot
from evalgate.text import quote


@dataclass
class Store:
    """`snapshot` is None where there is no history. With `is_strict`, a fetch that fails is an error."""

    remote: Remote
    snapshot: Snapshot | None
    may_fetch: bool
    is_strict: bool
    could_not_fetch: bool = False
    _case_lists: dict[str, CaseList] = field(default_factory=dict)
    _ancestries: dict[tuple[str, int | None], list[str]] = field(default_factory=dict)

    @property
    def tip(self) -> str | None:
        return self.snapshot.name if self.snapshot else None

    def folder(self, config: Config, suite: str) -> str:
        project = posixpath.dirname(self.remote.repository.inside(config.path("evalgate.toml")) or "")
        return suite_folder(project, suite)

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        """The files in each suite's folder."""
        by_folder = defaultdict(list)
        for path in self.snapshot.names if self.snapshot else ():
            top, _, rest = path.partition("/")
            suite, _, name = rest.partition("/")
            by_folder[f"{top}/{suite}"].append(name)
        return by_folder

    def names(self, folder: str) -> list[Name]:
        """Every record of a suite, by date."""
        names = []
        for text in self._paths[folder]:
            name = parse_name(text)
            if name is None:
                raise EvalgateError("is not named like a record", DAMAGED, f"{BRANCH}:{folder}/{text}")
            names.append(name)
        return sorted(names)

    def names_until(self, folder: str, commit: str, most_commits: int | None = None) -> list[Name]:
        """The records of a commit and of its ancestors, the oldest first."""
        names = self.names(folder)
        if not names:
            return []
        ages = {each[:COMMIT_CHARS]: age for age, each in enumerate(self.ancestry(commit, most_commits))}
        return sorted((name for name in names if name.commit in ages), key=lambda name: -ages[name.commit])

    def ancestry(self, commit: str, most: int | None) -> list[str]:
        if (commit, most) not in self._ancestries:
            self._ancestries[commit, most] = self._ancestry(commit, most)
        return self._ancestries[commit, most]

    def _ancestry(self, commit: str, most: int | None) -> list[str]:
        if self.may_fetch:
            with self.fetching():
                return self.remote.ancestry(commit, most)
        return self.remote.repository.ancestry(commit, most)

    @contextmanager
    def fetching(self) -> Iterator[None]:
        """Away from CI, and from a network, what was fetched before will do."""
        try:
            yield
        except GitError as error:
            if self.is_strict:
                cause = f"the history could not be fetched ({quote(error.summary)})"
                raise GitError(cause, "Check that this job may read the repository, and run it again") from None
            self.could_not_fetch = True

    def entries(self, folder: str, names: Sequence[Name]) -> list[Entry]:
        return [self.entry(folder, name) for name in names]

    def entry(self, folder: str, name: Name) -> Entry:
        source = self._source(f"{folder}/{name.text}")
        record = read_record(source, name.text)
        if record.cases not in self._case_lists:
            self._case_lists[record.cases] = read_case_list(self._source(case_list_path(record.cases)), record.cases)
        entry = Entry(name.text, record, self._case_lists[record.cases])
        if not entry.is_consistent():
            raise source.error("has results that do not fit its cases", DAMAGED)
        return entry

    def _source(self, path: str) -> Source:
        content = self.snapshot.read(path) if self.snapshot else None
        if content is None:
            raise EvalgateError("is missing", "Restore it, or delete the records that name it", f"{BRANCH}:{path}")
        return Source.of_bytes(f"{BRANCH}:{path}", content)


@contextmanager
def open_store(
    remote: Remote, *, pinned: str | None = None, may_fetch: bool = True, in_ci: bool = False, to_write: bool = False
) -> Iterator[Store]:
    """The history as it is now, or at the `pinned` commit of its branch. CI goes only by what is published."""
    repository, branch = remote.repository, Branch(remote)
    store = Store(remote, None, may_fetch, is_strict=in_ci)
    tip = None
    if pinned != NO_HISTORY:
        if may_fetch and not (pinned and repository.resolve(pinned)):
            with store.fetching():
                branch.fetch()
        if to_write:
            branch.catch_up()
        tip = _obtained(remote, pinned) if pinned else branch.tip(published_only=in_ci)
    store.snapshot = Snapshot.at(repository, tip) if tip else None
    with store.snapshot or nullcontext():
        yield store


def _obtained(remote: Remote, pinned: str) -> str:
    try:
        return remote.repository.obtain(pinned)
    except GitError:
        cause = f"the history's commit {quote(pinned)} is not in this clone and cannot be fetched"
        raise GitError(cause, "Leave out `--history`, or use `evalgate reproduce` on the evidence file") from None
