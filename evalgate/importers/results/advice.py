"""How a result file that evalgate does not recognise could be read. This is only ever offered, never applied."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice, product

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
        words = [word for name, path in self.map.items() for word in ("--map", f"{name}={path}")]
        return [*words, "--scale={:g},{:g}".format(*self.scale)] if self.scale else words

    def settings(self) -> list[str]:
        """Its lines in a suite's table."""
        pairs = ", ".join(f"{name} = {json.dumps(path, ensure_ascii=False)}" for name, path in self.map.items())
        lines = [f"map = {{ {pairs} }}"] if pairs else []
        return [*lines, "scale = [{:g}, {:g}]".format(*self.scale)] if self.scale else lines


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
    members = list(value.values()) if isinstance(value, dict) else []
    if len(members) > 1 and all(isinstance(each, dict) for each in members):
        return 2 * len(set(members[0]).intersection(*members)) >= len(members[0])
    return len(members) > 1 and any(all(isinstance(each, kind) for each in members) for kind in (list, bool))


def _reading(source: Source, place: dict[str, str]) -> Reading | None:
    rows = (record for batch in row_batches(_under(source, Reading(place))) for record in batch.records)
    records = list(islice(rows, _SAMPLE))
    columns = Columns(chain(records, rows))
    own = {name: str(keys[0]) for name, keys in spellings(Row, records).items()}
    given = source.fields.paths
    names = {} if "id" in given else _naming(columns, own.get("id"))
    reading = _results(columns, own, given)
    # One row without an id of its own is a run's totals.
    if names is None or reading is None or (columns.rows < 2 and "id" not in own | given):
        return None
    # Whole runs one after another may be of any age, and so are no trials.
    if place and names.get("trial") == POSITION:
        return None
    chosen = place | names | reading.map
    for name in _SIDE_FIELDS:
        if name in own and name not in chosen | given and _mostly_misfits(source, records, name, own[name], reading):
            chosen[name] = NOWHERE
    reading.map = {name: path for name, path in chosen.items() if name not in given and own.get(name) != path}
    if source.fields.scale:
        reading.scale = None
    return reading


def _naming(columns: Columns, own_id: str | None) -> dict[str, str] | None:
    """The `id`, and the `trial` if it takes one, that tell all the rows apart."""
    ids, trials = columns.ids(), columns.trials()[:1]
    if own_id in columns.by_path and not trials:
        ids = [columns.by_path[own_id]]
    ids = [column for column in ids if columns.distinct(column) > 1] or ids
    if not ids:
        return None
    case = [ids[0]]
    choices = [case]
    for variant in columns.variants(ids[0]):
        if columns.distinct(*case, variant) > columns.distinct(*case):
            case = [*case, variant]
            choices.append(case)
    choices += [[column] for column in ids[1:]] + [[ids[0], column] for column in columns.ids()]
    for choice, trial in product(choices, ([], trials)):
        if columns.distinct(*choice, *trial) == columns.rows:
            naming = {"id": "+".join(column.path for column in choice)}
            return naming | {"trial": trial[0].path} if trial else naming
    # A few repeated ids are a mistake, and so is a repeat that has its number.
    if not trials and 2 * columns.distinct(*case) <= columns.rows > 2:
        return {"id": "+".join(column.path for column in case), "trial": POSITION}
    return None


def _results(columns: Columns, own: dict[str, str], given: dict[str, str]) -> Reading | None:
    if chosen := given.keys() & {"score", "passed", "failed", "criteria"}:
        paths = [path for name in chosen - {"passed", "failed"} for path in given[name].split("+")]
        return Reading(scale=_common_scale([columns.by_path[path] for path in paths if path in columns.by_path]))
    verdicts, overall, metrics = columns.verdicts(), columns.overall_scores(), columns.metrics()
    reading = Reading()
    # A column such as `status` or `label` is the result only for want of any other.
    if verdicts and (verdicts[0].is_plainly_a_verdict or verdicts[0].path == own.get("passed") or not metrics):
        reading.map["passed"] = verdicts[0].path
    if overall or (len(metrics) == 1 and not reading.map):
        score = (overall or metrics)[0]
        reading.map["score"], reading.scale = score.path, _common_scale([score])
    elif metrics and not reading.map:
        alike = [column for column in metrics if (column.scale == (0, 1)) == (metrics[0].scale == (0, 1))]
        reading.map["criteria"], reading.scale = "+".join(column.path for column in alike), _common_scale(alike)
    if not reading.map and (failures := columns.failures()):
        reading.map["failed"] = failures[0].path
    if "score" in own and "score" not in reading.map:
        # A `score` that is mostly numbers from 0 to 1 has a mistake in it, which no option should hide.
        if own["score"] in columns.by_path and columns.by_path[own["score"]].has_fractions:
            return None
        reading.map["score"] = NOWHERE
    used = {part for path in reading.map.values() for part in (path, *path.split("+"))}
    reading.others = list(dict.fromkeys(each.path for each in verdicts + overall + metrics if each.path not in used))
    return reading if used - {NOWHERE} else None


def _common_scale(columns: list[Column]) -> Scale | None:
    scales = [column.scale for column in columns if column.scale]
    if set(scales) <= {(0, 1)}:
        return None
    return min(low for low, _ in scales), max(high for _, high in scales)


def _mostly_misfits(source: Source, records: list[Record], name: str, key: str, reading: Reading) -> bool:
    """Whether a field only shares its name with one of ours."""
    stated = [record[key] for record in records if record.get(key) is not None]
    misfits = 0
    for value in stated:
        try:
            to_row(source, 0, {"id": "case", name: value}, Row)
        except EvalgateError:
            misfits += 1
    return 2 * misfits > len(stated) and not (name == "criteria" and reading.scale)


def refuse_wrong_file(source: Source) -> None:
    """Name the right file, if this is another of a tool's files."""
    batch = first_batch(source.unmapped())
    record = batch.records[0] if batch else {}
    cells = [str(cell) for cell in record.values()] if batch and batch.from_table else []
    has_table_header = any(re.match(r"\[.+\] ", str(key)) for key in record)
    if has_table_header and any(re.match(r"\[?(PASS|FAIL|ERROR)\b", cell) for cell in cells):
        raise source.error("is promptfoo's table, not its results", "Give the file of `promptfoo eval -o results.json`")
    for keys, what, remedy in _WRONG_FILES:
        if record.keys() >= set(keys):
            raise source.error(f"is {what}, not its results", remedy)


_DEEPEVAL = "Set `DEEPEVAL_RESULTS_FOLDER`, and give the `test_run_*.json` that it writes there"
_WRONG_FILES = (
    (("testRunLink",), "DeepEval's link to a test run", _DEEPEVAL),
    (("test_cases_lookup_map",), "DeepEval's cache", _DEEPEVAL),
    (("prompts", "providers"), "promptfoo's config", "Give the file of `promptfoo eval -o results.json`"),
    (("eval_set_id", "tasks"), "Inspect's list of an eval set", "Give the `.eval` logs beside it"),
)
