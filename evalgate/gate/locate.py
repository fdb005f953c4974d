"""Finding a project's config and the files that it names, on disk or in the index."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.gate.config import Config, find_config, load_config
from evalgate.git import Disk, Repository, Snapshot, Tree, find


@contextmanager
def project_tree(config_path: str | os.PathLike[str] | None, staged: bool) -> Iterator[tuple[Tree, Config]]:
    """The files to judge and their config: those on disk, or those that are being committed."""
    if not staged:
        yield Disk(), load_config(config_path)
        return
    if (repository := Repository.around(".")) is None:
        raise EvalgateError("this folder is not in a git repository", "Run the hook inside one")
    with repository.staged() as index:
        config = find_config(index, config_path)
        if config.file is None and (unstaged := load_config(config_path).file):
            raise EvalgateError("is not staged", f"Run `git add {unstaged}`", unstaged)
        yield index, config


def nothing_configured(config: Config, remedy: str) -> EvalgateError:
    if config.file is None:
        return EvalgateError("there is no evalgate.toml in this repository", remedy)
    return EvalgateError("names no suite, rubric or QA check", "Add a [suites.NAME] table", config.file)


def required_sources(
    config: Config, tree: Tree, patterns: Sequence[str], fields: FieldMap | None = None
) -> list[Source]:
    found: dict[str, Source] = {}
    for pattern in patterns:
        if not (sources := find(tree, config.path(pattern), fields)):
            path, remedy = config.path(pattern), "Create it, or take it out of the config"
            if isinstance(tree, Snapshot):
                command = "git add" if find(Disk(), path) else "git checkout HEAD --"
                remedy = f"Take it out of the config, or put it in with `{command} {shlex.quote(path)}`"
            raise EvalgateError(f"is named in {config.file}, but is {tree.lacking}", remedy, path)
        found |= {source.name: source for source in sources}
    return list(found.values())
