"""Finding a repository's rubrics, traces, packs and result files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.gate.baseline import is_baseline
from evalgate.gate.load import load_results
from evalgate.importers.results import recognise
from evalgate.importers.traces import is_trace_file
from evalgate.pack.model import is_pack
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
    found, runs = Found(), []
    for path in _files():
        source = Source.of(path)
        with suppress(EvalgateError):
            if "rubric" in path.lower() and source.suffix in _RUBRIC_SUFFIXES and _is_rubric(source):
                found.rubrics.append(path)
            elif source.suffix not in _DATA_SUFFIXES or is_baseline(source):
                continue
            elif is_pack(source):
                found.packs.append(path)
            elif recognise(source):
                runs.append(path)
            elif is_trace_file(source):
                found.sources.append(path)

    kept: dict[frozenset[str], str] = {}
    # JUnit XML says the least, so it comes last.
    for path in sorted(runs, key=lambda path: (path.endswith(".xml"), -os.path.getmtime(path), path)):
        try:
            cases = frozenset(load_results([Source.of(path)]).results.outcomes)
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
