"""What kind of file is this? Every command asks here, so that they all give the same answer."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from evalgate.errors import EvalgateError
from evalgate.files.names import field_name
from evalgate.files.records import Batch, first_batch
from evalgate.files.rows import column_names, spellings
from evalgate.files.source import Record, Source
from evalgate.importers.results.layout import rows_in
from evalgate.importers.results.recognise import tool_of
from evalgate.importers.traces.recognise import FIELD_ALIASES, is_incident, is_transcript, span_format_of, wraps_traces
from evalgate.model.label import FIELD_NAMES
from evalgate.model.row import Row

Kind = Literal["run", "baseline", "pack", "traces", "rubric", "labels", "evidence", "result", "report", "unknown"]

_XML_START = re.compile(r"<[?!\w]")
_JUNIT_ROOT = re.compile(r"<(\w+:)?testsuites?[\s/>]")
_SAVED_RESULTS = ("agreement", "judge_calibration", "drift", "leakage")
# Only the ids, since a run may well note its `judge` or `dimension`.
_LABEL_KEYS = {name for name in (*FIELD_NAMES["criterion_id"], *FIELD_NAMES["reviewer_id"]) if name.endswith("_id")}
_TRACE_KEYS = {"entrypoint", "trace_id", "traceid", "outcome"}
_RUBRIC_KEYS = {"criterion", "criteria", "rubric", "rubrics", "sub_tasks", "weight", "points"}
_REPORT_KEYS = {
    *("title", "source", "disclosure", "decision", "metadata", "summary", "gates", "findings", "evidence"),
    *("reproduce", "sections", "omitted_evidence", "executive_summary", "rubric_coverage", "score_breakdown"),
    *("unstable_criteria", "agreement", "drift", "leakage", "limitations"),
}
# Names by which to find the header of a table that could be of any kind.
_COLUMNS = {*column_names(Row), *_LABEL_KEYS, *_TRACE_KEYS, *_RUBRIC_KEYS, "incident_id", "severity", "title"}
_COLUMNS |= {*FIELD_ALIASES, "status"}


class FileKind(NamedTuple):
    kind: Kind
    format: str


class _Start:
    """The start of a file. Each part is read when a test first asks for it."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def batch(self) -> Batch:
        return first_batch(self.source, _COLUMNS) or Batch([], [])

    @property
    def record(self) -> Record:
        return self.batch.records[0] if self.batch.records else {}

    @cached_property
    def keys(self) -> set[str]:
        return {field_name(str(key)) for key in self.record}

    @cached_property
    def row_fields(self) -> set[str]:
        """The fields of a run's row that the first records have, with `--map` applied."""
        return set(spellings(Row, self._rows))

    @property
    def has_id(self) -> bool:
        """Whether the very first row has an id. Every row of a run does, but among traces only some may."""
        return "id" in spellings(Row, self._rows[:1])

    @cached_property
    def _rows(self) -> list[Record]:
        try:
            batch = rows_in(self.source, self.batch, is_document=len(self.batch.records) == 1)
        except EvalgateError:
            # It has several lists of results, as its reader will say.
            return [{"id": None, "score": None}]
        return self.source.fields.apply(batch.records)


def _junit(start: _Start) -> str | None:
    opening = start.source.opening
    return "junit" if _XML_START.match(opening) and _JUNIT_ROOT.search(opening) else None


def _other_xml(start: _Start) -> str | None:
    return "xml" if _XML_START.match(start.source.opening) else None


def _inspect_archive(start: _Start) -> str | None:
    if not start.source.head.startswith(b"PK\x03\x04"):
        return None
    from evalgate.importers.results.archive import open_archive
    from evalgate.importers.results.inspect_ai import HEADERS

    with open_archive(start.source) as archive:
        return "inspect" if any(name in archive.names for name in HEADERS) else None


def _markdown(start: _Start) -> str | None:
    return "rubric" if start.source.suffix in (".md", ".markdown") else None


def _naming_itself(key: str, *prefixes: str) -> Callable[[_Start], str | None]:
    """The test for a stored file, which names its own format."""

    def test(start: _Start) -> str | None:
        name = start.record.get(key)
        return name if isinstance(name, str) and name.startswith(prefixes) else None

    return test


def _saved_result(start: _Start) -> str | None:
    if str(start.record.get("format")).startswith("evalgate/verdict/"):
        return "verdict"
    kind = start.record.get("kind")
    return kind if kind in _SAVED_RESULTS and "id" not in start.keys else None


def _spans(start: _Start) -> str | None:
    return span_format_of(start.record)


def _tool(start: _Start) -> str | None:
    return tool_of(start.record)


def _incidents(start: _Start) -> str | None:
    return "incidents" if is_incident(start.record) else None


def _labels(start: _Start) -> str | None:
    is_rubric = not start.keys.isdisjoint(_RUBRIC_KEYS) and "score" not in start.row_fields
    return "labels" if not start.keys.isdisjoint(_LABEL_KEYS) and not is_rubric else None


def _plain_rows(start: _Start) -> str | None:
    """An id and a result make a run, unless the row also says where it entered and what came of it, as a trace does."""
    if not start.has_id:
        return None
    if "entrypoint" in start.keys and not start.keys.isdisjoint(("outcome", "actual")):
        return None
    if not start.row_fields.isdisjoint(("score", "passed")):
        return "plain"
    fields = start.source.fields
    if fields.scale or not fields.paths.keys().isdisjoint(("criteria", "failed")):
        return "plain"
    return "plain" if "error" in start.row_fields and start.keys.isdisjoint(("entrypoint", "trace_id")) else None


def _transcripts(start: _Start) -> str | None:
    return "chat transcripts" if is_transcript(start.record) else None


def _plain_traces(start: _Start) -> str | None:
    if wraps_traces(start.record) or "entrypoint" in start.keys:
        return "traces"
    # A row that has an id and awaits its score may carry the id of its trace, or its steps.
    has_marks = not start.keys.isdisjoint(_TRACE_KEYS) or {"input", "steps"} <= start.keys
    return "traces" if has_marks and not start.has_id else None


def _report_input(start: _Start) -> str | None:
    is_document = len(start.batch.records) == 1 and "id" not in start.keys
    return "evalkit" if is_document and not start.record.keys().isdisjoint(_REPORT_KEYS) else None


def _rubric(start: _Start) -> str | None:
    return None if start.keys.isdisjoint(_RUBRIC_KEYS) else "rubric"


# The first test that names a format decides.
_TESTS: tuple[tuple[Kind, Callable[[_Start], str | None]], ...] = (
    ("run", _junit),
    ("unknown", _other_xml),
    ("run", _inspect_archive),
    ("rubric", _markdown),
    ("baseline", _naming_itself("format", "evalgate/baseline/")),
    ("evidence", _naming_itself("format", "evalgate/evidence/")),
    ("pack", _naming_itself("schema", "evalgate/pack/", "evalorigin/pack/")),
    ("report", _naming_itself("schema_version", "auraone.evalkit.report.")),
    ("result", _saved_result),
    ("traces", _spans),
    ("run", _tool),
    ("traces", _incidents),
    ("labels", _labels),
    ("run", _plain_rows),
    ("traces", _transcripts),
    ("traces", _plain_traces),
    ("rubric", _rubric),
    ("report", _report_input),
)
_detected: WeakKeyDictionary[Source, FileKind] = WeakKeyDictionary()


def detect(source: Source) -> FileKind:
    """The kind and format of a file, by its content. One that cannot be parsed raises the reader's error."""
    if source not in _detected:
        _detected[source] = _first_match(_Start(source))
    return _detected[source]


def _first_match(start: _Start) -> FileKind:
    for kind, test in _TESTS:
        if format := test(start):
            return FileKind(kind, format)
    return FileKind("unknown", "")
