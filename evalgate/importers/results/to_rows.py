"""A file's recorded trials as rows: with `--map` applied, stable ids and numbered trials."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.rows import to_row
from evalgate.files.source import FieldMap, Record, Source
from evalgate.files.values import to_error
from evalgate.files.write import canonical
from evalgate.importers.results.trials import RecordedTrial, fraction, mean, number
from evalgate.model.digests import InputDigests
from evalgate.model.direction import Directions
from evalgate.model.guards import lowest_score
from evalgate.model.row import Row
from evalgate.redact import Redactor
from evalgate.text import quote
from evalgate.validation import Id


class _MappedFields(Row):
    """The fields that `--map` sets, which need not include the id."""

    id: Id | None = None  # type: ignore[assignment]


class _Identified(NamedTuple):
    case_id: str
    trial: RecordedTrial


def to_rows(source: Source, trials: list[RecordedTrial], directions: Directions, redactor: Redactor) -> list[Row]:
    _apply_map(source, trials, directions)
    case_ids = _case_ids(source, trials, redactor)
    identified = [_Identified(case_id, trial) for case_id, trial in zip(case_ids, trials, strict=True)]
    identified.sort(key=lambda each: (each.case_id, each.trial.variant, each.trial.attempt))
    several_scorers = len({name for trial in trials for name in trial.scorers}) > 1
    rows = []
    trial_counts: Counter[str] = Counter()
    for case_id, trial in identified:
        if trial.scorers:
            _score_by_scorers(source, case_id, trial, directions, several_scorers)
        if trial.metrics:
            values = trial.metrics.items()
            trial.score = mean(directions.as_score(name, value, name in trial.oriented) for name, value in values)
        directions.note_criteria(trial.criteria or (), trial.oriented)
        directions.low_criteria.update(trial.faults)
        row_id = f"{case_id} [{trial.variant}]" if trial.variant else case_id
        trial_counts[row_id] += 1
        # The variants of one case rise and fall together, so they are not separate evidence.
        rows.append(_row(trial, row_id, trial_counts[row_id], case_id if trial.variant else None))
    return rows


def _score_by_scorers(
    source: Source, case_id: str, trial: RecordedTrial, directions: Directions, as_criteria: bool
) -> None:
    """The case passes only if every scorer does, so that some cannot lift what another finds wrong."""
    scores, criteria = [], {}
    for name, value in sorted(trial.scorers.items()):
        is_oriented = name in trial.oriented
        score = fraction(directions.as_score(name, value, is_oriented))
        if score is None and value is not None:
            low, high = source.fields.scale or (0, 1)
            gives = f"gives {low + value * (high - low):g} for {quote(case_id)}"
            cause = f"the scorer {quote(name)} {gives}, which is outside {low:g} to {high:g}"
            remedy = "Give the range of its scores with `--scale LOW,HIGH`, or choose another with `--map score=PATH`"
            raise source.error(cause, remedy, trial.line)
        scores.append(score)
        was_turned = score is not None and directions.is_better_low(name, is_oriented)
        criteria[name] = round(1 - (score or 0), 12) if was_turned else score
    trial.score = lowest_score(scores)
    if as_criteria or trial.has_other_scorers:
        trial.criteria = criteria


def _row(trial: RecordedTrial, row_id: str, trial_number: int, group: str | None) -> Row:
    harness_name = trial.harness_name or trial.name or None
    return Row(
        id=row_id,
        trial=trial_number,
        score=trial.score,
        passed=trial.passed,
        error=trial.error,
        input=trial.input,
        expected=trial.expected,
        output=trial.output,
        steps=trial.steps,
        reason=trial.reason,
        latency=trial.latency,
        cost=trial.cost,
        tags=trial.tags,
        group=trial.group or group,
        model=trial.model,
        task=trial.task,
        harness_name=None if harness_name == row_id else harness_name,
        cached=trial.cached or None,
        flaky=trial.flaky or None,
        criteria=trial.criteria,
    )


def _case_ids(source: Source, trials: list[RecordedTrial], redactor: Redactor) -> list[str]:
    """Each trial's name, or else a hash of its input. Different cases that share one get a hash of what differs."""
    ids = []
    inputs = InputDigests(source, redactor)
    for trial in trials:
        if not trial.name and not trial.identity:
            cause = "has cases that are known only by position, which would pair the wrong ones after an edit"
            raise source.error(cause, trial.how_to_name, trial.line)
        ids.append(trial.name or f"input-{inputs.of(trial.identity[0])}")
    for depth in range(max((len(trial.identity) for trial in trials), default=0)):
        ids = _told_apart(source, ids, [trial.identity[depth : depth + 1] for trial in trials], redactor)
    return ids


def _told_apart(source: Source, ids: list[str], details: list[Any], redactor: Redactor) -> list[str]:
    """The ids, with a hash of the detail added to each one that stands for several different details."""
    positions_by_id = defaultdict(list)
    for position, case_id in enumerate(ids):
        positions_by_id[case_id].append(position)
    distinct = list(ids)
    for case_id, positions in positions_by_id.items():
        if len(positions) == 1 or len({canonical(details[position]) for position in positions}) == 1:
            continue
        digests = InputDigests(source, redactor, 8)
        suffixes = {position: digests.of(details[position]) for position in positions}
        if len(set(suffixes.values())) > 1:
            for position, suffix in suffixes.items():
                distinct[position] = f"{case_id}~{suffix}"
    return distinct


def _apply_map(source: Source, trials: list[RecordedTrial], directions: Directions) -> None:
    """Set each mapped field on every trial. A path that no record has is meant for another file."""
    if not source.fields.paths:
        return
    records = [{"criteria": trial.criteria or trial.scorers} | trial.record for trial in trials]
    row_fields = [field for field in source.fields.paths if field in Row.model_fields]
    columns = source.fields.found_columns(row_fields, records)
    if columns:
        for position, trial in enumerate(trials):
            _set_fields(source, trial, {field: column[position] for field, column in columns.items()}, directions)


def _set_fields(source: Source, trial: RecordedTrial, mapped: Record, directions: Directions) -> None:
    if "id" in mapped and mapped["id"] in (None, ""):
        cause = f"a case has no {quote(source.fields.paths['id'])} to take its id from"
        raise source.error(cause, "Give every case one, or choose another field", trial.line)
    if "score" in mapped or "passed" in mapped:
        # The tool's verdict was about its own choice of scores.
        trial.scorers, trial.metrics = {}, {}
        mapped |= _mapped_result(trial, mapped, source.fields, directions)
    if "error" in mapped:
        mapped["error"] = to_error(mapped["error"]) or trial.error
    try:
        typed = to_row(source, 0, mapped, _MappedFields)
    except EvalgateError as error:
        raise source.error(error.cause, "Check the field that `--map` names, and any `--scale`", trial.line) from None
    trial.name = typed.id or trial.name
    trial.attempt = typed.trial or trial.attempt
    for field in mapped.keys() - {"id", "trial"}:
        setattr(trial, field, getattr(typed, field))


def _mapped_result(trial: RecordedTrial, mapped: Record, fields: FieldMap, directions: Directions) -> Record:
    """Both `score` and `passed`, where at least one of them is mapped."""
    if trial.grader_failed:
        return {"score": None, "passed": None}
    score, path = mapped.get("score"), fields.paths.get("score")
    if isinstance(score, dict):
        score = score.get("value", score)
    # An object or a list stays as it is, to be refused: it shows that the path stops short.
    if path and not isinstance(score, dict | list):
        is_oriented = any(name in trial.oriented for name in path.split("."))
        score = directions.as_score(path, number(score, fields.scale), is_oriented)
    return {"score": score, "passed": mapped.get("passed")}
