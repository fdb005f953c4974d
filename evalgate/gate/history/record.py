"""A record: one suite's results at one commit. It holds no model output. docs/history.md describes the files.

A file is named after a hash of its content, so none can be edited unnoticed, and no two writers want the same name.
"""

import hashlib
import posixpath
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote as percent_encoded

from pydantic import AwareDatetime, model_validator

from evalgate.config.settings import Acceptance
from evalgate.errors import EvalgateError
from evalgate.files.documents import require_format, to_model
from evalgate.files.records import read_document
from evalgate.files.source import Source
from evalgate.files.write import to_jsonl
from evalgate.gate.history.facts import Commit, Decay, Recorded
from evalgate.model.baseline import compact
from evalgate.model.run import Case, Provenance, Run
from evalgate.validation import Amount, Fraction, Id, Invalid, Sparse

FORMAT = "evalgate/history/v1"
DAMAGED = "Delete it from that branch, as docs/history.md shows, or restore it"
COMMIT_CHARS = 12
_NAME = re.compile(r"\d{4}-\d\d/\d{8}T\d{12}-(?P<commit>[0-9a-f]{12})-[0-9a-f]{16}(?P<accepts>-accepts)?\.json")
_AMOUNT_DIGITS = 3

# A value for each trial of each case; null for a case that has none.
ByCase = list[list[Fraction | None] | None]


class CaseList(Sparse):
    """What stays the same from one record to the next. Each list is empty, or has an entry for every id."""

    format: str
    ids: list[Id]
    digests: list[str | None] = []
    groups: list[Id | None] = []
    tags: list[tuple[str, ...] | None] = []
    lower_is_better: list[str] = []  # criteria

    @model_validator(mode="after")
    def _require_one_entry_each(self) -> Self:
        if {len(self.digests), len(self.groups), len(self.tags)} - {0, len(set(self.ids))}:
            raise Invalid("its lists differ in length", DAMAGED)
        return self

    def digests_by_id(self) -> dict[str, str | None]:
        return dict(zip(self.ids, self.digests, strict=True)) if self.digests else dict.fromkeys(self.ids)

    def blank_case(self, position: int) -> Case:
        """A case as far as this list knows it, which is all but its results."""
        case = Case(self.ids[position], "")
        case.digest = self.digests[position] if self.digests else None
        case.group = self.groups[position] if self.groups else None
        case.tags = self.tags[position] if self.tags else None
        return case


class Record(Sparse):
    """The results are in the order of the case list that `cases` names. In `trials`, a space ends each case."""

    format: str
    commit: Commit
    date: AwareDatetime
    provenance: Provenance = Provenance()
    pass_threshold: Fraction | None = None
    ruler: str | None = None
    inverted: tuple[str, ...] = ()
    # The digest of each result file, with when it was written, in nanoseconds.
    files: dict[str, int] = {}
    # A digest of each of the config's acceptances for the suite, and those that the record before did not have.
    acceptances: list[str] = []
    accepted: list[Acceptance] = []
    decay: Decay | None = None
    cases: str
    trials: str
    scores: ByCase = []
    criteria: dict[str, ByCase] = {}
    latency: list[list[Amount] | None] = []
    cost: list[list[Amount] | None] = []

    @property
    def scale(self) -> tuple[object, ...]:
        """Records can be held against each other only where this is the same."""
        return self.pass_threshold, self.ruler, self.inverted

    @property
    def summary(self) -> Recorded:
        return Recorded(commit=self.commit, date=self.date)


class Entry:
    """A record with its case list. `name` is its path in the suite's folder."""

    def __init__(self, name: str, record: Record, cases: CaseList) -> None:
        self.name, self.record, self.cases = name, record, cases

    @cached_property
    def letters(self) -> list[str]:
        return self.record.trials.split(" ")

    def is_consistent(self) -> bool:
        record, cases = self.record, len(self.cases.ids)
        if len(self.letters) != cases or "" in self.letters or record.trials.strip("PFEU- "):
            return False
        for column in (record.scores, *record.criteria.values()):
            pairs = zip(column, self.letters, strict=False)
            if any(values and len(values) != len(letters) for values, letters in pairs):
                return False
        lengths = {len(record.scores), len(record.latency), len(record.cost), *map(len, record.criteria.values())}
        return lengths <= {0, cases}


def entry_of(run: Run, lower_is_better: Sequence[str], commit: str, date: datetime) -> Entry:
    """A run as a record that has no name yet."""
    cases = [run.cases[id] for id in sorted(run.cases)]
    listed = _case_list(cases, lower_is_better)
    names = sorted({name for case in cases for name in case.criteria or ()})
    record = Record(
        format=FORMAT,
        commit=commit,
        date=date,
        provenance=run.provenance or Provenance(),
        pass_threshold=run.pass_threshold,
        ruler=run.ruler,
        inverted=run.inverted,
        cases=_hash(to_jsonl([listed])),
        trials=" ".join(case.trials for case in cases),
        scores=_if_any([case.scores for case in cases]),
        criteria={name: [(case.criteria or {}).get(name) for case in cases] for name in names},
        latency=_if_any([_rounded(case.latency) for case in cases]),
        cost=_if_any([_rounded(case.cost) for case in cases]),
    )
    return Entry("", record, listed)


def _case_list(cases: Sequence[Case], lower_is_better: Sequence[str]) -> CaseList:
    return CaseList(
        format=FORMAT,
        ids=[case.id for case in cases],
        digests=_if_any([case.digest for case in cases]),
        groups=_if_any([case.group for case in cases]),
        tags=_if_any([case.tags for case in cases]),
        lower_is_better=sorted(lower_is_better),
    )


_Value = TypeVar("_Value")


def _if_any(values: list[_Value]) -> list[_Value]:
    return values if any(values) else []


def _rounded(amounts: list[float] | None) -> list[float] | None:
    return amounts and [float(f"{amount:.{_AMOUNT_DIGITS}g}") for amount in amounts]


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def suite_folder(project: str, suite: str) -> str:
    """`project` is the config's folder as git names it. Whatever the suite is called, it is one safe name."""
    name = percent_encoded(posixpath.join(project, suite), safe="")
    return f"records/{name.replace('.', '%2E')}"


def case_list_path(digest: str) -> str:
    return f"cases/{digest}.json"


def files_of(entry: Entry, folder: str) -> dict[str, bytes]:
    """The content of a record and of its case list, by their paths on the branch."""
    record = entry.record
    written: dict[str, Any] = record.model_dump(mode="json")
    if record.criteria:
        written["criteria"] = {name: _compact_column(column) for name, column in record.criteria.items()}
    content = to_jsonl([written])
    return {f"{folder}/{_name(record, content)}": content, case_list_path(record.cases): to_jsonl([entry.cases])}


def _compact_column(column: ByCase) -> ByCase:
    return [values and compact(values) for values in column]


def _name(record: Record, content: bytes) -> str:
    accepts = "-accepts" if record.accepted else ""
    return f"{record.date:%Y-%m/%Y%m%dT%H%M%S%f}-{record.commit[:COMMIT_CHARS]}-{_hash(content)}{accepts}.json"


class Name(NamedTuple):
    """What a record's name says. Names sort by date."""

    text: str
    commit: str  # its first characters
    accepts: bool


def parse_name(text: str) -> Name | None:
    found = _NAME.fullmatch(text)
    return found and Name(text, found["commit"], bool(found["accepts"]))


def read_record(source: Source, name: str) -> Record:
    record = _read(source, Record)
    if _name(record, source.read_bytes()) != name:
        raise source.error("has been edited or damaged", DAMAGED)
    return record


def read_case_list(source: Source, digest: str) -> CaseList:
    cases = _read(source, CaseList)
    if _hash(source.read_bytes()) != digest:
        raise source.error("has been edited or damaged", "Restore it, or delete the records that name it")
    return cases


_Document = TypeVar("_Document", Record, CaseList)


def _read(source: Source, model: type[_Document]) -> _Document:
    try:
        document = read_document(source)
    except EvalgateError as error:
        raise source.error(error.cause, DAMAGED) from None
    written = document.get("format") if isinstance(document, dict) else None
    if str(written).startswith(FORMAT.rpartition("/")[0]):
        require_format(source, written, FORMAT)
    return to_model(source, document, model, remedy=DAMAGED)
