"""The names in rows, without secrets. Cases pair by id, so a name is the same in every run, and stays distinct."""

from collections.abc import Sequence

from evalgate.model.row import Row
from evalgate.redact import Names, Redactor


class RowNames:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._ids = Names(redactor, "case ids", "Name the cases by another field with `--map id=FIELD`")
        self._groups = Names(redactor, "groups", "Group the cases by another field with `--map group=FIELD`")

    def redacted(self, rows: Sequence[Row]) -> Sequence[Row]:
        shared: set[str] = set()
        for row in rows:
            if row.group or row.tags or row.criteria:
                shared.update([row.group or ""], row.tags, row.criteria or ())
        names = [row.id for row in rows] + list(shared)
        suspects = {names[position] for position in self._redactor.suspects(names)}
        if all(self._redactor.name(name) == name for name in suspects):
            return rows
        return list(map(self._renamed, rows))

    def _renamed(self, row: Row) -> Row:
        changes = {
            "id": self._ids.redacted(row.id),
            "group": row.group and self._groups.redacted(row.group),
            "tags": tuple(map(self._redactor.name, row.tags)),
            "criteria": row.criteria and self._criteria(row.criteria),
        }
        return row.model_copy(update=changes)

    def _criteria(self, criteria: dict[str, float | None]) -> dict[str, float | None]:
        """Criteria pair within a case, so those that come out alike are one, which is as good as its worst."""
        merged: dict[str, float | None] = {}
        for name, value in criteria.items():
            safe = self._redactor.name(name)
            both = [score for score in (merged.get(safe), value) if score is not None]
            merged[safe] = min(both, default=None)
        return merged
