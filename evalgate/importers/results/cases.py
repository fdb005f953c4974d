"""What the importers of results share: stable ids, numbered trials, `--map`, and scores from 0 to 1."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files import values
from evalgate.files.rows import to_row
from evalgate.files.source import ABSENT, Record, Source, dig
from evalgate.files.struct_rows import to_model
from evalgate.files.values import to_error
from evalgate.files.write import digest
from evalgate.model.row import Row
from evalgate.text import quote

Records = Iterable[tuple[int, Record]]
Model = TypeVar("Model", bound=msgspec.Struct)

# The letters are Inspect's: correct, partial, incorrect, no answer.
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}


class Case(msgspec.Struct, kw_only=True):
    """One trial as a tool recorded it. `result` lacks only its id and trial number."""

    record: Record  # what `--map` reads
    line: int | None
    result: Row
    name: str | None = None  # the user's own id, never a position
    # The input, then whatever else tells two cases apart. None of it may depend on the system under test.
    keys: tuple[Any, ...] = ()
    nameless: str = "Give each case an id"  # the remedy where there is neither a name nor a key
    variant: str = ""  # the provider or prompt, where the file has several
    attempt: int = 0
    # Where the tool gives no verdict, each scorer's value, which becomes a case of its own.
    scorers: dict[str, float | None] = {}
    grader_failed: bool = False


def parse(source: Source, line: int | None, record: Any, model: type[Model]) -> Model:
    try:
        return to_model(source, record, model)
    except EvalgateError as error:
        raise source.error(error.cause, "Write the file again with the tool that made it", line) from None


def own_id(metadata: Any, keys: Iterable[str] = ("case_id", "id")) -> str | None:
    """The id that a user put among a case's free-form data."""
    found = (metadata.get(key) for key in keys) if isinstance(metadata, dict) else ()
    return next((text for value in found if type(value) in (str, int) and (text := str(value).strip())), None)


def number(value: Any) -> float | None:
    """A score in any tool's spelling; None for NaN, a label or anything else."""
    if isinstance(value, str) and value.lower() in _GRADES:
        return _GRADES[value.lower()]
    try:
        return values.to_number(value)
    except ValueError:
        return None


def fraction(value: float | None) -> float | None:
    """None outside 0 to 1, but for the rounding error that puts a cosine just past it."""
    return min(max(float(value), 0.0), 1.0) if value is not None and -1e-6 <= value <= 1 + 1e-6 else None


def amount(value: Any) -> float | None:
    """A latency or a cost."""
    return found if (found := number(value)) is not None and found >= 0 else None


def mean(scores: Iterable[float | None]) -> float | None:
    """None if any is unknown: the mean of the rest would move with the grader's health, not the system's."""
    scores = list(scores)
    known = [score for score in scores if score is not None]
    return math.fsum(score / len(known) for score in known) if known and len(known) == len(scores) else None


def to_rows(source: Source, cases: list[Case]) -> list[Row]:
    _apply_map(source, cases)
    ids = _ids(source, cases)
    scorers = sorted({name for case in cases for name in case.scorers})
    rows = []
    trials: Counter[str] = Counter()
    for id, case in sorted(zip(ids, cases, strict=True), key=lambda pair: (pair[0], pair[1].variant, pair[1].attempt)):
        for scorer, row in _by_scorer(source, id, case, scorers):
            variant = ", ".join(filter(None, (case.variant, scorer)))
            row.id = f"{id} [{variant}]" if variant else id
            trials[row.id] += 1
            row.trial = trials[row.id]
            # The variants of one case rise and fall together, so they are not separate evidence.
            row.group = row.group or (id if variant else None)
            rows.append(row)
    return rows


def _by_scorer(source: Source, id: str, case: Case, scorers: list[str]) -> Iterator[tuple[str, Row]]:
    if not scorers:
        yield "", case.result
    for name in sorted(case.scorers) or scorers:
        value = case.scorers.get(name)
        if value is not None and fraction(value) is None:
            cause = f"the scorer {quote(name)} gives {value:g} for {quote(id)}, which is outside 0 to 1"
            raise source.error(cause, "Scale it in the scorer, or choose another with `--map score=PATH`", case.line)
        yield name if len(scorers) > 1 else "", case.result.model_copy(update={"score": fraction(value)})


def _ids(source: Source, cases: list[Case]) -> list[str]:
    """Names, or else hashes of the input. Different cases that share one get a hash of what differs as well."""
    for case in cases:
        if not case.name and not case.keys:
            cause = "has cases that are known only by position, which would pair the wrong ones after an edit"
            raise source.error(cause, case.nameless, case.line)
    ids = [case.name or f"input-{digest(case.keys[0])}" for case in cases]
    for level in range(max((len(case.keys) for case in cases), default=0)):
        uses = Counter(ids)
        marks = [
            digest(case.keys[level : level + 1], 8) if uses[id] > 1 else "" for id, case in zip(ids, cases, strict=True)
        ]
        kinds = defaultdict(set)
        for id, mark in zip(ids, marks, strict=True):
            kinds[id].add(mark)
        ids = [f"{id}~{mark}" if len(kinds[id]) > 1 else id for id, mark in zip(ids, marks, strict=True)]
    return ids


def _apply_map(source: Source, cases: list[Case]) -> None:
    columns = {}
    for field, path in source.fields.paths.items():
        column = [dig({"criteria": case.result.criteria} | case.record, path) for case in cases]
        if field in Row.model_fields and any(value is not ABSENT for value in column):
            source.fields.found.add(field)
            columns[field] = [None if value is ABSENT else value for value in column]
    for case, *found in zip(cases, *columns.values(), strict=True) if columns else ():
        _set_fields(source, case, dict(zip(columns, found, strict=True)))


def _set_fields(source: Source, case: Case, given: Record) -> None:
    if "id" in given and given["id"] in (None, ""):
        cause = f"a case has no {quote(source.fields.paths['id'])} to take its id from"
        raise source.error(cause, "Give every case one, or choose another field", case.line)
    if "score" in given or "passed" in given:
        # The tool's verdict was about its own choice of scores.
        case.scorers, case.result.score, case.result.passed = {}, None, None
        score = given.get("score")
        score = score.get("value", score) if isinstance(score, dict) else score
        given["score"] = score if isinstance(score, dict | list) else number(score)
        if case.grader_failed:
            given["score"] = given["passed"] = None
    if "error" in given:
        given["error"] = to_error(given["error"]) or case.result.error
    try:
        typed = to_row(source, 0, {"id": "-"} | given, Row)
    except EvalgateError as error:
        raise source.error(error.cause, "Check the field that `--map` names", case.line) from None
    case.result = case.result.model_copy(update={field: getattr(typed, field) for field in given})
    case.name = typed.id if "id" in given else case.name
    case.attempt = typed.trial or case.attempt
