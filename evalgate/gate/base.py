"""Choosing the base commit, and finding the project's config in it."""

import os
from contextlib import suppress

from evalgate.errors import EvalgateError
from evalgate.gate.config import CONFIG_NAMES, Config, find_config, parse_config
from evalgate.gate.request import Request
from evalgate.git import GitError, Repository, Snapshot, Tree


def choose_base(config: Config, head: Tree, request: Request) -> Snapshot | None:
    """The named commit; else where this branch left the default one, if evalgate was set up by then; else HEAD."""
    if request.base == "":
        raise EvalgateError("`--base` is empty", "Check the variable that should hold the commit")
    repository = Repository.around("." if request.staged else config.path("."))
    if repository is None:
        if request.base:
            raise EvalgateError("this folder is not in a git repository", "Leave out `--base`")
        return None
    if request.base:
        return repository.at(repository.obtain(request.base))
    if not request.staged and (fork := repository.fork_point()):
        with repository.at(fork) as snapshot, suppress(EvalgateError):
            if config_at(snapshot, config, head):
                return snapshot
    elif request.in_ci and repository.git("remote"):
        # HEAD is then the very change that is being judged, with whatever baseline it brought.
        raise GitError("there is no telling which commit this change is based on", "Name it with `--base REF`")
    commit = repository.resolve("HEAD")
    return repository.at(commit) if commit else None


def config_at(base: Snapshot, config: Config, head: Tree) -> Config | None:
    """The project's config as it was, also if this change moves or deletes it."""
    if config.file is None:
        return found if (found := find_config(base)).file else None
    for path in dict.fromkeys([config.file, *map(config.path, CONFIG_NAMES)]):
        if in_place := _read(base, path):
            return in_place
    for name in CONFIG_NAMES:
        for path in base.matching(os.path.join(base.repository.root, "**", name)):
            # Another project's broken file is no concern of this one's.
            with suppress(EvalgateError):
                if (moved := _read(base, path)) and not _read(head, path):
                    return moved
    return None


def _read(tree: Tree, path: str) -> Config | None:
    return parse_config(source, path) if (source := tree.source(path)) else None
