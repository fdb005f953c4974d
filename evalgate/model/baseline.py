"""The baseline file: a header, one line for each case, sorted by id, and an end line. It holds no model output."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from operator import not_
from typing import Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from evalgate.files.documents import require_format, to_model
from evalgate.files.records import Batch, read_batches
from evalgate.files.source import Source
from evalgate.files.write import to_jsonl
from evalgate.model.run import Case, Provenance, Run, Scores
from evalgate.text import quote
from evalgate.validation import Fraction, Model, first_problem

FORMAT = "evalgate/baseline/v1"
# It holds no count, so that lines can be added and removed by hand and by a merge.
_END = {"end": "baseline"}
_MEND = "Record it again with `evalgate baseline`, or restore it from git"


class Header(Model):
    format: str
    pass_threshold: Fraction | None = None
    ruler: str | None = None
    inverted: tuple[str, ...] = Field((), exclude_if=not_)
    provenance: Provenance | None = Field(None, exclude_if=not_)
    files: tuple[str, ...] = Field((), exclude_if=not_)
    # Files from before the end line have no such promise.
    has_end: bool = Field(False, exclude_if=not_)


def baseline_bytes(run: Run) -> bytes:
    header = Header(
        format=FORMAT,
        pass_threshold=run.pass_threshold,
        ruler=run.ruler,
        inverted=run.inverted,
        provenance=run.provenance,
        files=run.files,
        has_end=True,
    )
    return to_jsonl(chain([header], (_line(run.cases[id]) for id in sorted(run.cases)), [_END]))


def _line(case: Case) -> dict[str, Any]:
    line: dict[str, Any] = {"id": case.id, "trials": case.trials}
    if case.scores:
        line["scores"] = compact(case.scores)
    if case.criteria:
        line["criteria"] = {name: compact(values) for name, values in case.criteria.items()}
    if case.group:
        line["group"] = case.group
    if case.tags:
        line["tags"] = case.tags
    if case.latency:
        line["latency"] = compact(_six_digits(case.latency))
    if case.cost:
        line["cost"] = compact(_six_digits(case.cost))
    if case.digest:
        line["digest"] = case.digest
    if case.flaky:
        line["flaky"] = True
    return line


def compact(numbers: Scores) -> list[float | None]:
    """With `1` for `1.0`."""
    return [int(number) if number is not None and number == int(number) else number for number in numbers]


def _six_digits(amounts: Sequence[float]) -> list[float]:
    return [float(f"{amount:.6g}") for amount in amounts]


def read_baseline(source: Source) -> Run:
    batches = read_batches(source)
    first = next(batches)
    header = to_model(source, first.records[0], Header, line=first.lines[0], remedy=_MEND)
    require_format(source, header.format, FORMAT, first.lines[0])

    cases: dict[str, Case] = {}
    below_header = Batch(first.lines[1:], first.records[1:])
    is_whole = not header.has_end
    for batch in chain([below_header], batches):
        if _END in batch.records:
            is_whole = True
            batch = _without_end(batch)
        for line, case in _numbered_cases(source, batch):
            if case.id in cases:
                raise source.error(f"has the case {quote(case.id)} twice", _MEND, line)
            if not case.is_consistent():
                raise source.error(f"has trials and scores that do not fit for the case {quote(case.id)}", _MEND, line)
            cases[case.id] = case
    if not is_whole:
        raise source.error(f"was cut short: its last line, {quote(_END)}, is missing", _MEND)
    return Run(cases, header.pass_threshold, header.ruler, header.inverted, header.provenance, header.files)


def _without_end(batch: Batch) -> Batch:
    """Cases that were added by hand may stand below it."""
    kept = [position for position, record in enumerate(batch.records) if record != _END]
    return Batch([batch.lines[position] for position in kept], [batch.records[position] for position in kept])


def _numbered_cases(source: Source, batch: Batch) -> Iterator[tuple[int, Case]]:
    try:
        return zip(batch.lines, _cases_adapter().validate_python(batch.records), strict=True)
    except ValidationError as error:
        problem = first_problem(error)
        raise source.error(problem.cause, _MEND, batch.lines[int(problem.path[0])]) from None


@cache
def _cases_adapter() -> TypeAdapter[list[Case]]:
    return TypeAdapter(list[Case], config=ConfigDict(coerce_numbers_to_str=True))
