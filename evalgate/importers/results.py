"""Any result file as the rows of a run. The format is recognised by content."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from evalgate.errors import EvalgateError
from evalgate.files.records import Batch, peek, read_batches
from evalgate.files.rows import column_names
from evalgate.files.source import Input, Record, Source
from evalgate.importers.plain import is_plain, plain_rows
from evalgate.run import Row

if TYPE_CHECKING:
    from evalgate.importers.cases import Case, Records

_XML_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<[?!\w]")
_JUNIT_ROOT = re.compile(rb"<(\w+:)?testsuites?[\s/>]")


class Importer(Protocol):
    """A module that reads one tool's JSON or YAML."""

    def matches(self, record: Record) -> bool:
        """Whether a file that starts with this record is the tool's."""

    def cases(self, source: Source, records: "Records") -> "list[Case]": ...


def _importers() -> dict[str, Importer]:
    from evalgate.importers import deepeval, inspect_ai, lm_eval, promptfoo, pydantic_evals, scores

    return {
        "promptfoo": promptfoo,
        "inspect": inspect_ai,
        "deepeval": deepeval,
        "pydantic-evals": pydantic_evals,
        "lm-eval": lm_eval,
        "scores": scores,
    }


def read_run(given: Input, *, allow_unscored: bool = False) -> list[Row]:
    """Rows in which no id has the same trial twice. With `allow_unscored`, plain rows need not carry a result."""
    source = Source.of(given)
    if _is_xml(source):
        from evalgate.importers import junit

        found = junit.cases(source)
    elif _is_inspect_archive(source):
        from evalgate.importers import inspect_ai

        found = inspect_ai.archive_cases(source)
    else:
        first, batches = peek(read_batches(source, column_names(Row)))
        if not first or not (tool := tool_of(first)):
            return plain_rows(source, batches, allow_unscored)
        found = _importers()[tool].cases(source, _records(batches))
    from evalgate.importers.cases import to_rows

    return to_rows(source, found)


def recognise(given: Input) -> str | None:
    """The name of a result file's format, `plain` for our own rows; None for any other file, readable or not."""
    try:
        source = Source.of(given)
        if _is_xml(source):
            return "junit" if _JUNIT_ROOT.search(_head(source)) else None
        if _is_inspect_archive(source):
            return "inspect"
        batch = next(read_batches(source, column_names(Row)), None)
        return batch and (tool_of(batch.records[0]) or ("plain" if is_plain(source, batch) else None))
    except (EvalgateError, RecursionError):
        return None


def tool_of(first: Record) -> str | None:
    """The tool whose results start with this record."""
    # A hook that reads only plain rows need not wait for the importers to load.
    if first.keys() <= column_names(Row).keys():
        return None
    return next((name for name, importer in _importers().items() if importer.matches(first)), None)


def _records(batches: Iterator[Batch]) -> "Records":
    return (numbered for batch in batches for numbered in zip(batch.lines, batch.records, strict=True))


def _head(source: Source) -> bytes:
    """Without the zero bytes of UTF-16."""
    return source.head().replace(b"\0", b"")


def _is_xml(source: Source) -> bool:
    return _XML_START.match(_head(source)) is not None


def _is_inspect_archive(source: Source) -> bool:
    if not source.head().startswith(b"PK\x03\x04"):
        return False
    from evalgate.importers.archive import open_archive
    from evalgate.importers.inspect_ai import HEADERS

    with open_archive(source) as archive:
        return any(name in archive.names for name in HEADERS)
