"""A set of files to look things up in. The disk is one; a commit and the index are others."""

import glob
import os
from typing import Protocol

from evalgate.files.source import FieldMap, Source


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
