"""Finding a project's config and the files that it names, on disk or in git."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from evalgate.config.load import find_config, load_config
from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.files.tree import Disk, Tree, find
from evalgate.git.repository import Repository
from evalgate.git.snapshot import Snapshot


@contextmanager
def staged_project(config_path: str | os.PathLike[str] | None) -> Iterator[tuple[Snapshot, Config]]:
    """The files that are being committed, and their config."""
    repository = Repository.around(".")
    if repository is None:
        raise EvalgateError("this folder is not in a git repository", "Run the hook inside one")
    with Snapshot.staged(repository) as index:
        config = find_config(index, config_path)
        if config.file is None:
            if unstaged := load_config(config_path).file:
                raise EvalgateError("is not staged", f"Run `git add {unstaged}`", unstaged)
            raise nothing_configured(config, "Set it up with `evalgate init`")
        yield index, config


def nothing_configured(config: Config, remedy: str) -> EvalgateError:
    if config.file is None:
        return EvalgateError("there is no evalgate.toml in this repository", remedy)
    return EvalgateError("names no suite, rubric or QA check", "Add a [suites.NAME] table", config.file)


def required_sources(
    config: Config, tree: Tree, patterns: Sequence[str], fields: FieldMap | None = None
) -> list[Source]:
    """The files that a config's paths and globs name. Each must name at least one."""
    by_name: dict[str, Source] = {}
    for pattern in patterns:
        path = config.path(pattern)
        sources = find(tree, path, fields)
        if not sources:
            raise EvalgateError(f"is named in {config.file}, but is {tree.lacking}", _how_to_supply(tree, path), path)
        by_name |= {source.name: source for source in sources}
    return list(by_name.values())


def _how_to_supply(tree: Tree, path: str) -> str:
    if not isinstance(tree, Snapshot):
        return "Create it, or take it out of the config"
    command = "git add" if find(Disk(), path) else "git checkout HEAD --"
    return f"Take it out of the config, or put it in with `{command} {shlex.quote(path)}`"
