"""Finding a repository's rubrics, traces, packs and result files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.importers.detect import detect
from evalgate.importers.results.read import load_run
from evalgate.rubric.formats import read_rubric

_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".eval")
_RUBRIC_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".md")
_FOREIGN_FOLDERS = ("node_modules", "site-packages", "__pycache__", "vendor")
_MOST_BYTES = 100 << 20


@dataclass
class Found:
    rubrics: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    packs: list[str] = field(default_factory=list)
    runs: dict[str, frozenset[str]] = field(default_factory=dict)  # each with its case ids
    skipped: dict[str, str] = field(default_factory=dict)


def discover() -> Found:
    """What is below the working directory. Of several result files for the same cases, only the newest counts."""
    found = Found()
    runs: list[str] = []
    paths_by_kind = {"pack": found.packs, "run": runs, "traces": found.sources}
    for path in _files():
        source = Source.of(path)
        with suppress(EvalgateError):
            if "rubric" in path.lower() and source.suffix in _RUBRIC_SUFFIXES and _is_rubric(source):
                found.rubrics.append(path)
            elif source.suffix in _DATA_SUFFIXES:
                paths_by_kind.get(detect(source).kind, []).append(path)

    kept: dict[frozenset[str], str] = {}
    # JUnit XML says the least, so it comes last.
    for path in sorted(runs, key=lambda path: (path.endswith(".xml"), -os.path.getmtime(path), path)):
        try:
            cases = frozenset(load_run([Source.of(path)]).cases)
        except EvalgateError as error:
            found.skipped[path] = error.cause
            continue
        if kept.setdefault(cases, path) != path:
            found.skipped[path] = f"has the same cases as {kept[cases]}"
    found.runs = dict(sorted((path, cases) for cases, path in kept.items()))
    return found


def _is_rubric(source: Source) -> bool:
    try:
        return bool(read_rubric(source).criteria)
    except EvalgateError:
        return False


def _files() -> Iterator[str]:
    for folder, folders, names in os.walk("."):
        folders[:] = sorted(n for n in folders if n == ".deepeval" or not (n.startswith(".") or n in _FOREIGN_FOLDERS))
        for name in sorted(names):
            path = os.path.relpath(os.path.join(folder, name))
            if os.path.isfile(path) and os.path.getsize(path) <= _MOST_BYTES:
                yield path.replace(os.sep, "/")
