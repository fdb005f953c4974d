"""A file's recorded trials as rows: with `--map` applied, stable ids and numbered trials."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.rows import to_row
from evalgate.files.source import ABSENT, Record, Source, dig
from evalgate.files.values import to_error
from evalgate.files.write import canonical
from evalgate.importers.results.trials import RecordedTrial, fraction, mean, number
from evalgate.model.digests import InputDigests
from evalgate.model.direction import Directions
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
    for trial in trials:
        _turn_higher_is_better(trial, directions)
    identified = list(map(_Identified, _case_ids(source, trials, redactor), trials))
    identified.sort(key=lambda each: (each.case_id, each.trial.variant, each.trial.attempt))
    all_scorers = sorted({name for trial in trials for name in trial.scorers})
    rows = []
    trial_counts: Counter[str] = Counter()
    for case_id, trial in identified:
        for scorer, score in _scores(source, case_id, trial, all_scorers).items():
            variant = ", ".join(filter(None, (trial.variant, scorer)))
            row_id = f"{case_id} [{variant}]" if variant else case_id
            trial_counts[row_id] += 1
            # The variants of one case rise and fall together, so they are not separate evidence.
            group = case_id if variant else None
            rows.append(_row(trial, row_id, trial_counts[row_id], score, group))
    return rows


def _turn_higher_is_better(trial: RecordedTrial, directions: Directions) -> None:
    def turned(values: dict[str, float | None]) -> dict[str, float | None]:
        return {name: directions.as_score(name, value, name in trial.oriented) for name, value in values.items()}

    trial.scorers = turned(trial.scorers)
    if trial.metrics:
        trial.score = mean(turned(trial.metrics).values())
    directions.note_criteria(trial.criteria or (), trial.oriented)
    directions.low_criteria.update(trial.faults)


def _row(trial: RecordedTrial, row_id: str, trial_number: int, score: float | None, group: str | None) -> Row:
    harness_name = trial.harness_name or trial.name or None
    return Row(
        id=row_id,
        trial=trial_number,
        score=score,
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
        criteria=trial.criteria,
    )


def _scores(source: Source, case_id: str, trial: RecordedTrial, all_scorers: list[str]) -> dict[str, float | None]:
    """The score of each row that the trial gives, by its scorer. A scorer is named only if the file has several."""
    if not all_scorers:
        return {"": trial.score}
    scores = {}
    for name in sorted(trial.scorers) or all_scorers:
        value = trial.scorers.get(name)
        if value is not None and fraction(value) is None:
            cause = f"the scorer {quote(name)} gives {value:g} for {quote(case_id)}, which is outside 0 to 1"
            raise source.error(cause, "Scale it in the scorer, or choose another with `--map score=PATH`", trial.line)
        scores[name if len(all_scorers) > 1 else ""] = fraction(value)
    return scores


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
    columns = {}
    for field, path in source.fields.paths.items():
        column = [dig({"criteria": trial.criteria} | trial.record, path) for trial in trials]
        if field in Row.model_fields and any(value is not ABSENT for value in column):
            source.fields.found.add(field)
            columns[field] = [None if value is ABSENT else value for value in column]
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
        mapped |= _mapped_result(trial, mapped, source.fields.paths.get("score"), directions)
    if "error" in mapped:
        mapped["error"] = to_error(mapped["error"]) or trial.error
    try:
        typed = to_row(source, 0, mapped, _MappedFields)
    except EvalgateError as error:
        raise source.error(error.cause, "Check the field that `--map` names", trial.line) from None
    trial.name = typed.id or trial.name
    trial.attempt = typed.trial or trial.attempt
    for field in mapped.keys() - {"id", "trial"}:
        setattr(trial, field, getattr(typed, field))


def _mapped_result(trial: RecordedTrial, mapped: Record, path: str | None, directions: Directions) -> Record:
    """Both `score` and `passed`, where at least one of them is mapped."""
    if trial.grader_failed:
        return {"score": None, "passed": None}
    score = mapped.get("score")
    if isinstance(score, dict):
        score = score.get("value", score)
    # An object or a list stays as it is, to be refused: it shows that the path stops short.
    if path and not isinstance(score, dict | list):
        is_oriented = any(name in trial.oriented for name in path.split("."))
        score = directions.as_score(path, number(score), is_oriented)
    return {"score": score, "passed": mapped.get("passed")}
