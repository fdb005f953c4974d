"""Choosing the base commit, and finding the project's config in it."""

import os
from contextlib import suppress

from evalgate.config.load import config_in, find_config
from evalgate.config.settings import CONFIG_NAMES, Config
from evalgate.errors import EvalgateError
from evalgate.files.tree import Tree
from evalgate.gate.options import Options
from evalgate.git.command import GitError
from evalgate.git.repository import Repository
from evalgate.git.snapshot import Snapshot


def choose_base(config: Config, head: Tree, options: Options) -> Snapshot | None:
    """The named commit; for a hook, HEAD; or else where this branch left the default one."""
    if options.base == "":
        raise EvalgateError("`--base` is empty", "Check the variable that should hold the commit")
    repository = head.repository if isinstance(head, Snapshot) else Repository.around(config.path("."))
    if repository is None:
        if options.base:
            raise EvalgateError("this folder is not in a git repository", "Leave out `--base`")
        return None
    if options.base:
        return Snapshot.at(repository, repository.obtain(options.base))
    commit = repository.resolve("HEAD")
    if commit is None or isinstance(head, Snapshot):
        return Snapshot.at(repository, commit) if commit else None

    fork = _fork_point(repository, options.in_ci) or commit
    with Snapshot.at(repository, fork) as snapshot, suppress(EvalgateError):
        if options.in_ci or config_at(snapshot, config, head):
            return snapshot
    # On the branch that sets evalgate up, there is only the last commit to compare with.
    return Snapshot.at(repository, commit)


def _fork_point(repository: Repository, in_ci: bool) -> str | None:
    """None if there is just one line of work, of which HEAD is the last commit."""
    default = repository.default_branch(remote_only=in_ci and bool(repository.git("remote")))
    if default and (fork := repository.merge_base(default)):
        return fork
    if default or repository.has_other_branches() or (in_ci and repository.git("remote")):
        # HEAD may then be the very change that is being judged, with whatever baseline it brought.
        raise GitError("there is no telling which commit this change is based on", "Name it with `--base REF`")
    return None


def config_at(base: Snapshot, config: Config, head: Tree) -> Config | None:
    """The project's config as it was, also if this change moves or deletes it."""
    if config.file is None:
        nearest = find_config(base)
        return nearest if nearest.file else None
    for path in dict.fromkeys([config.file, *map(config.path, CONFIG_NAMES)]):
        if in_place := config_in(base, path):
            return in_place
    for name in CONFIG_NAMES:
        for path in base.matching(os.path.join(base.repository.root, "**", name)):
            # Another project's broken file is no concern of this one's.
            with suppress(EvalgateError):
                if (moved := config_in(base, path)) and not config_in(head, path):
                    return moved
    return None
