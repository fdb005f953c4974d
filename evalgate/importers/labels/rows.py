"""A sheet's rows: flat, and each with a name for its item."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from evalgate.files import values
from evalgate.files.rows import keys_named
from evalgate.files.source import Record
from evalgate.files.write import canonical
from evalgate.importers.labels.recognise import unpacked
from evalgate.model.label import FIELD_NAMES, ITEM_NAMES


class Rows(NamedTuple):
    lines: list[int]
    records: list[Record]


def flattened(record: Record, prefix: str = "") -> Record:
    """The filled cells, with those of nested objects under dotted names."""
    flat: Record = {}
    for key, written in record.items():
        cell = _as_answer(unpacked(written))
        if isinstance(cell, dict):
            flat |= flattened(cell, f"{prefix}{key}.")
        elif cell is not None and cell != []:
            flat[f"{prefix}{key}"] = cell
    return flat


def _as_answer(cell: Any) -> Any:
    """Label Studio's CSV and JSON-MIN write a rating as `[{"rating": 4}]`, and several choices as an object."""
    match cell:
        case [{"rating": answer, **rest}] | [{"number": answer, **rest}] | {"choices": answer, **rest} if not rest:
            return answer
    return cell


def cells_of(records: Iterable[Record]) -> dict[str, list[Any]]:
    cells = defaultdict(list)
    for record in records:
        for name, cell in record.items():
            cells[name].append(cell)
    return dict(sorted(cells.items()))


def one_for_each_member(rows: Rows, column: str) -> Rows:
    """A row for each object in a column's lists, with its item's id and texts. Its position names a nameless one."""
    members = Rows([], [])
    rest = [{key: value for key, value in record.items() if key != column} for record in rows.records]
    for line, record, item in zip(rows.lines, rows.records, item_names(rows.lines, rest), strict=True):
        names = (name for field in ("criterion_id", "input", "output") for name in FIELD_NAMES[field])
        inherited = {key: record[key] for key in keys_named(names, record)}
        for position, member in enumerate(record.get(column, ()), 1):
            flat = inherited | flattened(member) | {"item_id": item}
            if not keys_named(FIELD_NAMES["reviewer_id"], flat):
                flat["reviewer_id"] = flat.pop("user_id", f"reviewer {position}")
            members.lines.append(line)
            members.records.append(flat)
    return members


def item_names(lines: Sequence[int], records: list[Record]) -> list[str]:
    """Make every row an item of its own: by its id, by a column that could be one, or else by its place."""
    keys = set().union(*records)
    id_keys = keys_named(ITEM_NAMES, keys) or keys_named(FIELD_NAMES["item_id"], keys) or _shortest_unique(records)
    criterion_keys = keys_named(FIELD_NAMES["criterion_id"], keys)
    ids = [(_first_text(record, criterion_keys), _first_text(record, id_keys)) for record in records]
    uses, numbers = Counter(ids), Counter[tuple[str, str]]()
    is_row_a_line = len(set(lines)) == len(lines)
    names = [id for _, id in ids]
    # Rows that share an id are numbered by their content, so that their order changes nothing.
    unnamed = [row for row, id in enumerate(ids) if not id[1] or uses[id] > 1]
    for row in sorted(unnamed, key=lambda row: canonical(records[row])):
        numbers[ids[row]] += 1
        if names[row]:
            names[row] += f" ({numbers[ids[row]]})"
        else:
            names[row] = f"line {lines[row]}" if is_row_a_line else f"row {row + 1}"
    return names


def _first_text(record: Record, keys: Sequence[str]) -> str:
    for key in keys:
        if key in record:
            cell = record[key]
            return values.to_text(cell).strip() if isinstance(cell, str | int) else str(cell)
    return ""


def _shortest_unique(records: list[Record]) -> list[str]:
    widths = {}
    for name, cells in cells_of(records).items():
        distinct = set(map(str, cells))
        if len(distinct) == len(records):
            widths[name] = max(map(len, distinct))
    return sorted(widths, key=widths.__getitem__)[:1]
