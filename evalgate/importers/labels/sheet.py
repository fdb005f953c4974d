"""Sheets: files with several labels in a row, in a column for each reviewer or criterion, or in a list."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from evalgate.errors import suggest
from evalgate.files.names import field_name
from evalgate.files.records import Batch
from evalgate.files.rows import keys_named
from evalgate.files.source import Record, Source
from evalgate.importers.labels import recognise
from evalgate.importers.labels.columns import LabelBatch, Reading, to_columns
from evalgate.importers.labels.offers import columns_option, no_reviewers
from evalgate.importers.labels.recognise import Cells, Place
from evalgate.importers.labels.rows import Rows, cells_of, flattened, item_names, one_for_each_member
from evalgate.model.label import FIELD_NAMES, ITEM_NAMES, PERSON_NAMES, read_label
from evalgate.text import quote, quote_some

_SAMPLE_ROWS = 1000
_ROW_FIELDS = ("criterion_id", "reviewer_id", "applicable", "adjudicated", "batch_id", "timestamp", "rationale")
_ROW_NAMES = {*ITEM_NAMES, *(name for field in _ROW_FIELDS for name in FIELD_NAMES[field])}


class Layout(NamedTuple):
    """The columns that the user says are reviewers or criteria. With a rubric, its criteria's names say which."""

    reviewers: Sequence[str] = ()
    criteria: Sequence[str] = ()
    rubric_names: Collection[str] = ()

    @property
    def columns(self) -> list[str]:
        return [*self.reviewers, *self.criteria, *self.rubric_names]

    def in_rubric(self, columns: Iterable[str]) -> list[str]:
        return sorted(column for column in columns if field_name(_criterion_name(column)) in self.rubric_names)


def _criterion_name(column: str) -> str:
    """`tone`, of `scores.tone` too."""
    return re.sub(r"^(?:scores|labels|ratings|criteria|annotations)\.", "", column)


def is_sheet(records: list[Record], layout: Layout) -> bool:
    """Whether the first records are anything but a row for each label."""
    keys = {key for key in set().union(*records) if any(record.get(key) is not None for record in records)}
    if layout.rubric_names:
        is_long = keys_named(FIELD_NAMES["criterion_id"], keys)
        return not is_long and bool(layout.in_rubric(cells_of(map(flattened, records))))
    if layout.reviewers or layout.criteria or not keys_named(FIELD_NAMES["score"], keys):
        return True
    # Label Studio's CSV and JSON-MIN have the task's own data, which may include a `label`, beside the answers.
    if {"annotation_id", "lead_time"} <= keys and "score" not in keys:
        return True
    if keys_named((*PERSON_NAMES, "judge_id"), keys):
        return "score" not in keys and _score_may_describe_item(records[:_SAMPLE_ROWS], keys)
    # A column named `judge` may name the judge of each score, or hold a judge's labels.
    judges = keys_named(FIELD_NAMES["reviewer_id"], keys)
    return not judges or judges[0] in recognise.reviewers_by_name(cells_of(map(flattened, records)))


def _score_may_describe_item(records: list[Record], keys: set[Any]) -> bool:
    """Whether a column such as `label` is the same for all of an item's reviewers, while another is not."""
    id_keys = keys_named(ITEM_NAMES, keys)
    if not id_keys or keys_named(FIELD_NAMES["criterion_id"], keys):
        return False
    others = recognise.label_columns(_spare(cells_of(map(flattened, records))))
    varying = [name for name in others if _varies_within_items(records, id_keys[0], name)]
    return bool(varying) and keys_named(FIELD_NAMES["score"], keys)[0] not in varying


def read_sheet(source: Source, batches: list[Batch], reading: Reading, layout: Layout, notes: list[str]) -> LabelBatch:
    """A label for each filled cell of the columns that hold them."""
    rows = _flat_rows(batches)
    if not layout.rubric_names and (nested := _list_of_reviews(source, cells_of(rows.records), layout)):
        rows, layout = one_for_each_member(rows, nested), layout._replace(reviewers=())
        notes.append(f"Read each member of {quote(nested)} as one reviewer's labels.")

    mapped = set(source.fields.paths.values())
    cells = {name: column for name, column in cells_of(rows.records).items() if name not in mapped}
    places = _places(source, rows, cells, layout)
    notes.append(_note(places, cells))
    return _spread(rows, places, _row_fields(source, rows, places, reading))


def _flat_rows(batches: list[Batch]) -> Rows:
    rows = Rows([], [])
    for batch in batches:
        rows.lines.extend(batch.lines)
        rows.records.extend(map(flattened, batch.records))
    return rows


def _row_fields(source: Source, rows: Rows, places: dict[str, Place], reading: Reading) -> LabelBatch:
    """What all the labels of a row share, such as their item."""
    # A column of labels is nothing else, even if it is named `human` or `judge`.
    rest = [{key: value for key, value in record.items() if key not in places} for record in rows.records]
    if any(place.reviewer for place in places.values()):
        rest = [record | {"item_id": name} for record, name in zip(rest, item_names(rows.lines, rest), strict=True)]
        set_by_place = {"score", "reviewer_id"}
    else:
        set_by_place = {"score", "criterion_id"}
    required = [field for field in reading.required if field not in set_by_place]
    (shared,) = to_columns(source, [Batch(rows.lines, rest, from_table=True)], reading._replace(required=required), [])
    return shared


def _list_of_reviews(source: Source, cells: Cells, layout: Layout) -> str | None:
    """The column, if any, whose lists have an object for each reviewer."""
    nested = []
    for name, column in cells.items():
        if recognise.holds_lists(column) and all(isinstance(member, dict) for cell in column for member in cell):
            nested.append(name)
    if layout.reviewers:
        return layout.reviewers[0] if len(layout.reviewers) == 1 and layout.reviewers[0] in nested else None
    named = [name for name in recognise.lists_of_ratings(cells) if name in nested]
    if len(named) > 1:
        cause = f"has several lists of reviews: {quote_some(named)}"
        raise source.error(cause, f"Choose one, as with {columns_option('reviewers', named[:1])}")
    return named[0] if named else None


def _places(source: Source, rows: Rows, cells: Cells, layout: Layout) -> dict[str, Place]:
    """The columns that hold labels: as stated, or where only one reading is possible."""
    if layout.rubric_names:
        return {name: Place(criterion=_criterion_name(name)) for name in layout.in_rubric(cells)}
    if layout.reviewers and layout.criteria:
        raise source.error("has its reviewers and its criteria both given as columns", "Give only one of the two")
    if layout.reviewers:
        return {name: Place(reviewer=name) for name in named_columns(source, list(cells), layout.reviewers)}
    criteria = named_columns(source, list(cells), layout.criteria)
    if not keys_named((*PERSON_NAMES, "judge_id"), cells):
        if lists := criteria or recognise.lists_of_ratings(cells):
            return _places_of_lists(source, cells, lists)
        if places := recognise.reviewers_by_name(cells):
            return places
    if not keys_named(FIELD_NAMES["reviewer_id"], cells):
        raise no_reviewers(source, rows, _spare(cells))
    return _places_of_criteria(cells, criteria or _recognised_criteria(source, rows, _spare(cells)))


def _places_of_criteria(cells: Cells, criteria: list[str]) -> dict[str, Place]:
    """A lone column is just the score, if it is so named or the rows name their criteria."""
    if len(criteria) == 1 and (keys_named(FIELD_NAMES["criterion_id"], cells) or criteria[0] in FIELD_NAMES["score"]):
        return {criteria[0]: Place()}
    return {name: Place(criterion=name) for name in criteria}


def _spare(cells: Cells) -> Cells:
    """The columns that are none of a row's own fields."""
    taken = keys_named(_ROW_NAMES, cells)
    return {name: column for name, column in cells.items() if name not in taken}


def named_columns(source: Source, columns: list[str], names: Sequence[str]) -> list[str]:
    columns_by_name = {field_name(column): column for column in columns}
    for name in names:
        if field_name(name) not in columns_by_name:
            raise source.error(f"has no column {quote(name)}", suggest(name, columns))
    return sorted({columns_by_name[field_name(name)] for name in names})


def _places_of_lists(source: Source, cells: Cells, names: list[str]) -> dict[str, Place]:
    if not all(recognise.holds_lists(cells[name]) for name in names):
        raise source.error("has no `reviewer_id`", "Name the reviewer's field with `--map reviewer_id=FIELD`")
    criteria = [recognise.criterion_of_list(name) for name in names]
    if len(names) > 1 and (None in criteria or len(set(criteria)) < len(names)):
        cause = f"has several lists of ratings: {quote_some(names)}"
        raise source.error(cause, f"Choose one, as with {columns_option('reviewers', names[:1])}")
    return {name: Place("reviewer", criterion) for name, criterion in zip(names, criteria, strict=True)}


def _recognised_criteria(source: Source, rows: Rows, cells: Cells) -> list[str]:
    """The columns on which an item's reviewers differ at times. One that never varies may just describe the item."""
    columns = recognise.label_columns(cells)
    if not columns:
        cause = f"has no `score` (it has {quote_some(list(cells), 8) or 'no other field'})"
        raise source.error(cause, "Name the field that holds it with `--map score=FIELD`")
    id_keys = keys_named(ITEM_NAMES, set().union(*rows.records))
    if len(columns) == 1 or not id_keys:
        return columns
    varying = [name for name in columns if _varies_within_items(rows.records, id_keys[0], name)]
    are_alike = set(columns) <= set(recognise.alike_columns(cells))
    if varying != columns or not are_alike or keys_named(FIELD_NAMES["score"], columns):
        cause = f"has no `score`, and its columns {quote_some(columns, 12)} may or may not all be criteria"
        raise source.error(cause, f"Name those that are, as with {columns_option('criteria', varying or columns)}")
    return columns


def _varies_within_items(records: list[Record], id_key: str, column: str) -> bool:
    labels = defaultdict(set)
    for record in records:
        labels[str(record.get(id_key))].add(read_label(record.get(column)))
    return any(len(distinct - {None}) > 1 for distinct in labels.values())


def _role(places: dict[str, Place], cells: Cells) -> str:
    if any(place.reviewer and recognise.holds_lists(cells[name]) for name, place in places.items()):
        return "lists, with a reviewer at each position"
    first = next(iter(places.values()))
    if first.reviewer:
        return "reviewers"
    return "criteria" if first.criterion else "the score"


def _note(places: dict[str, Place], cells: Cells) -> str:
    note = f"Read the columns {quote_some(sorted(places), 12)} as {_role(places, cells)}"
    if ignored := sorted(_spare(cells).keys() - places.keys()):
        note += f", and not {quote_some(ignored, 12)}"
    return f"{note}."


def _spread(rows: Rows, places: dict[str, Place], shared: LabelBatch) -> LabelBatch:
    """Each label with the fields of its row."""
    labels: list[tuple[int, str | None, str | None, Any]] = []
    for row, record in enumerate(rows.records):
        for name in sorted(record.keys() & places.keys()):
            (reviewer, criterion), cell = places[name], record[name]
            if reviewer and isinstance(cell, list) and (reviewer != name or len(places) == 1):
                labels += [(row, f"{reviewer} {place}", criterion, score) for place, score in enumerate(cell, 1)]
            else:
                labels.append((row, reviewer, criterion, cell))
    spread = shared.take([row for row, *_ in labels])
    columns = spread.columns
    for position, (_, reviewer, criterion, score) in enumerate(labels):
        columns["score"][position] = score
        columns["reviewer_id"][position] = reviewer or columns["reviewer_id"][position]
        columns["criterion_id"][position] = criterion or columns["criterion_id"][position]
    return spread
