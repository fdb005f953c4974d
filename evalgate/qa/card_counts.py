"""What a dataset card counts in the data: rows, the rows that have each field, and the values that recur."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from evalgate.files.records import read_records
from evalgate.files.source import Source
from evalgate.redact.names import Tie, role_of
from evalgate.validation import Model

_MOST_VALUES = 12
_MOST_VALUE_CHARS = 40


class FieldCount(Model):
    """`values` is given for a field with a few short values that recur."""

    name: str
    rows: int
    values: dict[str, int] | None


@dataclass
class _Tally:
    """One field's rows. `values` becomes None once they are too many or too long to list."""

    rows: int = 0
    values: Counter[str] | None = field(default_factory=Counter)

    def add(self, value: Any) -> None:
        self.rows += 1
        if self.values is None:
            return
        text = str(value).lower() if isinstance(value, bool) else str(value)
        self.values[text] += 1
        if isinstance(value, list | dict) or len(text) > _MOST_VALUE_CHARS or len(self.values) > _MOST_VALUES:
            self.values = None

    def recurring_values(self) -> dict[str, int] | None:
        if self.values is None or self.rows < 2 * len(self.values):
            return None
        return dict(sorted(self.values.items()))


def count_data(sources: list[Source]) -> tuple[dict[str, int], list[FieldCount]]:
    """The rows in each file, and the fields of all the files together, both by name."""
    tallies: defaultdict[str, _Tally] = defaultdict(_Tally)
    files = {}
    base_names = [os.path.basename(source.name) for source in sources]
    for source, base_name in zip(sources, base_names, strict=True):
        # A card is published, so it shows a folder only where the name alone would be ambiguous.
        name = base_name if base_names.count(base_name) == 1 else source.name
        files[name] = _tally_file(source, tallies)
    fields = [
        FieldCount(name=name, rows=tallies[name].rows, values=_unless_secret(name, tallies[name].recurring_values()))
        for name in sorted(tallies)
    ]
    return dict(sorted(files.items())), fields


def _unless_secret(name: str, values: dict[str, int] | None) -> dict[str, int] | None:
    """Once the values are counted, nothing would show that their column makes them secret."""
    role = role_of(name)
    if role and values and any(role.fits(value, Tie.ASSIGNED) for value in values):
        return None
    return values


def _tally_file(source: Source, tallies: defaultdict[str, _Tally]) -> int:
    """Add a file's values to the tallies, and return its number of rows."""
    rows = 0
    for _, record in read_records(source):
        rows += 1
        for name, value in record.items():
            if value is not None and value != "":
                tallies[name].add(value)
    if not rows:
        raise source.error("has no rows", "Check the file")
    return rows
