"""Finding a repository's rubrics, traces, packs and result files."""

import glob
import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from evalgate.adopt.project import Project
from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.importers.detect import detect
from evalgate.importers.results.advice import Reading, likely_reading
from evalgate.model.run import Provenance, Run
from evalgate.rubric.formats import read_rubric
from evalgate.text import quote

_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".eval")
_RUBRIC_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".md")
# What a file is called if it holds results, though its fields are not ones that we know.
_NAMED_LIKE_RESULTS = re.compile(r"(?i)result|scores|ragas|eval|outputs?\b|\bruns?\b")
# A date with any time after it, seconds since 1970, a UUID or hash, and the random ending of an Inspect log.
_CHANGING = re.compile(
    r"(?<!\d)20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[T_ -]?\d\d(?:[-_:.+]?\d+)*Z?)?|(?<!\d)1\d{9}(?:\d{3})?(?!\d)"
    r"|(?<![0-9A-Za-z])(?=[a-f-]*\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*(?![0-9A-Za-z])|(?<=_)[0-9A-Za-z]+(?=\.eval$)"
)


class FoundRun(NamedTuple):
    """`pattern` finds the file, and those that later runs will write in its place."""

    pattern: str
    cases: frozenset[str]
    tool: str | None
    model: str | None


@dataclass
class Found:
    rubrics: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    packs: list[str] = field(default_factory=list)
    runs: dict[str, FoundRun] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


def discover(project: Project, read: Callable[[str], Run], fields: FieldMap) -> Found:
    """Of several result files for the same cases, or of one pattern, only the newest counts."""
    found = Found()
    runs, unrecognised = _sort_files(project, fields, found)
    for path in sorted(runs + unrecognised, key=_preference, reverse=True):
        try:
            run = read(path)
        except EvalgateError as error:
            if advice := _how_to_read(path, fields):
                found.skipped[path] = advice
            elif path in runs:
                found.skipped[path] = error.cause
        else:
            _add_run(path, run, found)
    found.runs = dict(sorted(found.runs.items()))
    return found


def _sort_files(project: Project, fields: FieldMap, found: Found) -> tuple[list[str], list[str]]:
    """Add the rubrics, packs and traces to `found`. Give the result files, and the others that may hold results."""
    runs: list[str] = []
    unrecognised: list[str] = []
    paths_by_kind = {"pack": found.packs, "run": runs, "traces": found.sources}
    for path in project.files:
        source = Source.of(path, fields)
        with suppress(EvalgateError):
            if "rubric" in path.lower() and source.suffix in _RUBRIC_SUFFIXES and _is_rubric(source.unmapped()):
                found.rubrics.append(path)
            elif source.suffix in _DATA_SUFFIXES:
                kind = detect(source).kind
                if kind in paths_by_kind:
                    paths_by_kind[kind].append(path)
                elif kind == "unknown" and (fields.paths or _NAMED_LIKE_RESULTS.search(path)):
                    unrecognised.append(path)
    return runs, unrecognised


def _preference(path: str) -> tuple[bool, float, str]:
    """Higher for a newer file. JUnit XML says the least, so it is lowest."""
    return not path.endswith(".xml"), os.path.getmtime(path), path


def _how_to_read(path: str, fields: FieldMap) -> str | None:
    likely = likely_reading(Source.of(path, fields))
    if not likely:
        return None
    options = shlex.join(Reading(fields.paths | likely.map, fields.scale or likely.scale).options())
    return f"if it holds results, they seem to need {quote(f'evalgate init {options}')}"


def _add_run(path: str, run: Run, found: Found) -> None:
    provenance = run.provenance or Provenance()
    candidate = FoundRun(_pattern(path), frozenset(run.cases), provenance.tool, provenance.model)
    for newer_path, newer in found.runs.items():
        if newer.cases == candidate.cases or newer.pattern == candidate.pattern:
            found.skipped[path] = f"an earlier run than {quote(newer_path)}"
            return
    found.runs[path] = candidate


def _pattern(path: str) -> str:
    fixed_parts = _CHANGING.split(path)
    return "*".join(map(glob.escape, fixed_parts)).replace("**", "*") if len(fixed_parts) > 1 else path


def _is_rubric(source: Source) -> bool:
    try:
        return bool(read_rubric(source).criteria)
    except EvalgateError:
        return False
