"""How a result file that evalgate does not recognise could be read. This is only ever offered, never applied."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from evalgate.errors import EvalgateError, NeedsOptions
from evalgate.files.records import first_batch
from evalgate.files.rows import spellings, to_row
from evalgate.files.scores import Scale
from evalgate.files.source import NOWHERE, FieldMap, Record, Source
from evalgate.importers.results.columns import Column, Columns
from evalgate.importers.results.layout import WHOLE_DOCUMENT, lists_in, row_batches, rows_at
from evalgate.importers.results.plain import POSITION, plain_batches
from evalgate.model.collect import trial_of
from evalgate.model.direction import Directions
from evalgate.model.row import PASS_THRESHOLD, Row
from evalgate.model.run import FAIL
from evalgate.text import quote_some

_MOST_PLACES = 8
_SAMPLE = 100
_SIDE_FIELDS = ("passed", "trial", "latency", "cost", "tags", "group", "criteria")


@dataclass
class Reading:
    """A suite's `map` and `scale`. `others` are further columns that could be the result."""

    map: dict[str, str] = field(default_factory=dict)
    scale: Scale | None = None
    others: list[str] = field(default_factory=list)
    finds_failures: bool = False

    def options(self) -> list[str]:
        words = []
        for name, path in self.map.items():
            words += ["--map", f"{name}={path}"]
        if self.scale:
            words.append("--scale={:g},{:g}".format(*self.scale))
        return words

    def settings(self) -> list[str]:
        """Its lines in a suite's table."""
        lines = []
        if self.map:
            pairs = ", ".join(f"{name} = {json.dumps(path, ensure_ascii=False)}" for name, path in self.map.items())
            lines.append(f"map = {{ {pairs} }}")
        if self.scale:
            lines.append("scale = [{:g}, {:g}]".format(*self.scale))
        return lines


def likely_reading(source: Source) -> Reading | None:
    """What to add to the source's own map and scale so that it is read as results, which has been tried on it.

    None if it needs nothing, or if no columns look like cases and their results.
    """
    with suppress(EvalgateError):
        for place in _places(source):
            with suppress(EvalgateError):
                reading = _reading(source, place)
                if reading is None:
                    continue
                for rows in plain_batches(_under(source, reading), Directions(), allow_unscored=False):
                    reading.finds_failures |= any(trial_of(row, PASS_THRESHOLD).outcome == FAIL for row in rows)
                return reading if reading.options() else None
    return None


def advised(error: EvalgateError, reading: Reading) -> EvalgateError:
    """The error, with the options that settle it."""
    remedy = f"If these are the right {'columns' if reading.map else 'ends of the scale'}, {NeedsOptions.STEP}"
    remedy += " (in a suite: " + " and ".join(f"`{line}`" for line in reading.settings()) + ")"
    if reading.others:
        remedy += f". The result could also be {quote_some(reading.others, 8)}"
    return NeedsOptions(error.cause, remedy, error.file, error.line, shlex.join(reading.options()))


def _under(source: Source, reading: Reading) -> Source:
    fields = FieldMap(source.fields.paths | reading.map, scale=source.fields.scale or reading.scale)
    return source.mapped_by(fields)


def _places(source: Source) -> Iterator[dict[str, str]]:
    """Where the rows may be: where they are found anyway, and then each part of the document, the largest first."""
    yield {}
    batch = first_batch(source.unmapped())
    if batch is None or batch.from_table or "rows" in source.fields.paths:
        return
    document = batch.records[0]
    paths = [path for path, _ in lists_in(document)]
    keyed = {WHOLE_DOCUMENT: document} | {str(key): value for key, value in document.items()}
    paths += [path for path, value in keyed.items() if _is_keyed(value)]
    for outer in list(paths):
        for member in rows_at(document, outer)[:1]:
            paths += [f"{outer}.*.{inner}".lstrip(".") for inner, _ in lists_in(member)]
    for path in sorted(paths, key=lambda path: -len(rows_at(document, path)))[:_MOST_PLACES]:
        yield {"rows": path}


def _is_keyed(value: object) -> bool:
    """Whether it has a member for each case: numbers under names are as likely to be a run's totals."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    members = list(value.values())
    if all(isinstance(each, dict) for each in members):
        shared_keys = set(members[0]).intersection(*members)
        return 2 * len(shared_keys) >= len(members[0])
    return all(isinstance(each, list) for each in members) or all(isinstance(each, bool) for each in members)


def _reading(source: Source, place: dict[str, str]) -> Reading | None:
    """How to read the rows at this place, if they look like cases and their results."""
    rows = chain.from_iterable(batch.records for batch in row_batches(_under(source, Reading(place))))
    sample = list(islice(rows, _SAMPLE))
    columns = Columns(chain(sample, rows))
    # Both give a field's column: as its name alone implies, and as the user has said.
    implied = {name: str(keys[0]) for name, keys in spellings(Row, sample).items()}
    mapped = source.fields.paths
    naming = {} if "id" in mapped else _naming(columns, implied.get("id"))
    reading = _results(columns, implied, mapped)
    if naming is None or reading is None:
        return None
    # One row without an id of its own is a run's totals.
    if columns.rows < 2 and "id" not in implied | mapped:
        return None
    # Whole runs one after another may be of any age, and so are no trials.
    if place and naming.get("trial") == POSITION:
        return None
    chosen = place | naming | reading.map
    for name in _namesakes(source, sample, implied, reading):
        chosen.setdefault(name, NOWHERE)
    reading.map = {name: path for name, path in chosen.items() if name not in mapped and implied.get(name) != path}
    if source.fields.scale:
        reading.scale = None
    return reading


def _naming(columns: Columns, implied_id: str | None) -> dict[str, str] | None:
    """The `id`, and the `trial` if it takes one, that tell all the rows apart."""
    ids, trials = columns.ids(), columns.trials()[:1]
    if implied_id in columns.by_path and not trials:
        ids = [columns.by_path[implied_id]]
    ids = [column for column in ids if columns.distinct(column) > 1] or ids
    if not ids:
        return None
    choices = _with_more_variants(columns, ids[0])
    fullest = choices[-1]
    choices += [[column] for column in ids[1:]]
    choices += [[ids[0], column] for column in columns.ids()]
    for choice in choices:
        if columns.distinct(*choice) == columns.rows:
            return {"id": _joined(choice)}
        if columns.distinct(*choice, *trials) == columns.rows:
            return {"id": _joined(choice), "trial": trials[0].path}
    # A few repeated ids are a mistake, and so is a repeat that has its number.
    if not trials and columns.rows > 2 and 2 * columns.distinct(*fullest) <= columns.rows:
        return {"id": _joined(fullest), "trial": POSITION}
    return None


def _with_more_variants(columns: Columns, id: Column) -> list[list[Column]]:
    """The id alone, and then with one more variant at a time, for each that tells more rows apart."""
    choices = [[id]]
    for variant in columns.variants(id):
        so_far = choices[-1]
        if columns.distinct(*so_far, variant) > columns.distinct(*so_far):
            choices.append([*so_far, variant])
    return choices


def _joined(columns: list[Column]) -> str:
    return "+".join(column.path for column in columns)


def _results(columns: Columns, implied: dict[str, str], mapped: dict[str, str]) -> Reading | None:
    """The columns that hold the result, with their scale. Where the user has named them, only the scale."""
    if mapped.keys() & {"score", "passed", "failed", "criteria"}:
        return Reading(scale=_common_scale(_mapped_scores(columns, mapped)))
    reading = _likeliest_result(columns, implied.get("passed"))
    if not reading.map:
        failures = columns.failures()
        if failures:
            reading.map["failed"] = failures[0].path
    if "score" in implied and "score" not in reading.map:
        score = columns.by_path.get(implied["score"])
        # A `score` that is mostly numbers from 0 to 1 has a mistake in it, which no option should hide.
        if score and score.has_fractions:
            return None
        reading.map["score"] = NOWHERE
    used = FieldMap(reading.map).columns
    if used <= {NOWHERE}:
        return None
    for column in columns.verdicts() + columns.overall_scores() + columns.metrics():
        if column.path not in used and column.path not in reading.others:
            reading.others.append(column.path)
    return reading


def _mapped_scores(columns: Columns, mapped: dict[str, str]) -> list[Column]:
    paths = []
    for name in mapped.keys() & {"score", "criteria"}:
        paths += mapped[name].split("+")
    return [columns.by_path[path] for path in paths if path in columns.by_path]


def _likeliest_result(columns: Columns, implied_verdict: str | None) -> Reading:
    """A verdict, an overall score or both; or else the metrics, of which several are criteria."""
    verdicts, overall, metrics = columns.verdicts(), columns.overall_scores(), columns.metrics()
    paths = {}
    # A column such as `status` or `label` is the result only for want of any other.
    if verdicts and (verdicts[0].is_plainly_a_verdict or verdicts[0].path == implied_verdict or not metrics):
        paths["passed"] = verdicts[0].path
    if overall:
        return Reading(paths | {"score": overall[0].path}, _common_scale(overall[:1]))
    if paths or not metrics:
        return Reading(paths)
    if len(metrics) == 1:
        return Reading({"score": metrics[0].path}, _common_scale(metrics))
    are_fractions = metrics[0].scale == (0, 1)
    alike = [column for column in metrics if (column.scale == (0, 1)) == are_fractions]
    return Reading({"criteria": _joined(alike)}, _common_scale(alike))


def _common_scale(columns: list[Column]) -> Scale | None:
    scales = [column.scale for column in columns if column.scale]
    if set(scales) <= {(0, 1)}:
        return None
    return min(low for low, _ in scales), max(high for _, high in scales)


def _namesakes(source: Source, records: list[Record], implied: dict[str, str], reading: Reading) -> Iterator[str]:
    """The fields whose columns only share their names with ours."""
    for name in _SIDE_FIELDS:
        # Criteria that do not fit as they stand will once they are scaled.
        if name == "criteria" and reading.scale:
            continue
        if name in implied and _mostly_misfits(source, records, name, implied[name]):
            yield name


def _mostly_misfits(source: Source, records: list[Record], name: str, key: str) -> bool:
    stated = [record[key] for record in records if record.get(key) is not None]
    misfits = 0
    for value in stated:
        try:
            to_row(source, 0, {"id": "case", name: value}, Row)
        except EvalgateError:
            misfits += 1
    return 2 * misfits > len(stated)
