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
                if kind == "unknown" and (fields.paths or _NAMED_LIKE_RESULTS.search(path)):
                    unrecognised.append(path)
                paths_by_kind.get(kind, []).append(path)

    # JUnit XML says the least, so it comes last.
    for path in sorted(
        runs + unrecognised, key=lambda path: (not path.endswith(".xml"), os.path.getmtime(path), path), reverse=True
    ):
        try:
            run = read(path)
        except EvalgateError as error:
            if reading := likely_reading(Source.of(path, fields)):
                options = shlex.join(Reading(fields.paths | reading.map, fields.scale or reading.scale).options())
                found.skipped[path] = f"if it holds results, they seem to need {quote(f'evalgate init {options}')}"
            elif path in runs:
                found.skipped[path] = error.cause
            continue
        provenance = run.provenance or Provenance()
        new = FoundRun(_pattern(path), frozenset(run.cases), provenance.tool, provenance.model)
        newer = [other for other, kept in found.runs.items() if kept.cases == new.cases or kept.pattern == new.pattern]
        if newer:
            found.skipped[path] = f"an earlier run than {quote(newer[0])}"
        else:
            found.runs[path] = new
    found.runs = dict(sorted(found.runs.items()))
    return found


def _pattern(path: str) -> str:
    fixed_parts = _CHANGING.split(path)
    return "*".join(map(glob.escape, fixed_parts)).replace("**", "*") if len(fixed_parts) > 1 else path


def _is_rubric(source: Source) -> bool:
    try:
        return bool(read_rubric(source).criteria)
    except EvalgateError:
        return False
