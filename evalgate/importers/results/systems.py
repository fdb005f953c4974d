"""Which system each result file measured, so that the results of two are never taken for trials of one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations

from evalgate.files.source import Source
from evalgate.model.row import Row
from evalgate.model.run import Provenance, Run
from evalgate.text import quote, quote_some

# With more names than this, a field says something about each case, and not about the run.
_MOST_NAMES = 8


@dataclass
class Measured:
    """What one file says of itself. `ids` are the cases for which it says so."""

    source: Source
    tool: str | None
    names: dict[str, set[str]] = field(default_factory=lambda: {"model": set(), "task": set()})
    ids: set[str] = field(default_factory=set)

    @classmethod
    def of_baseline(cls, source: Source, baseline: Run) -> "Measured":
        known = baseline.provenance or Provenance()
        measured = cls(source, known.tool, ids=set(baseline.cases))
        measured._add_names(known.model, known.task)
        return measured

    def add_rows(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if row.model or row.task:
                self.ids.add(row.id)
                self._add_names(row.model, row.task)

    def _add_names(self, model: object, task: object) -> None:
        for kind, name in (("model", model), ("task", task)):
            if isinstance(name, str) and name:
                self.names[kind].add(name)


def provenance_of(files: list[Measured]) -> Provenance | None:
    """Refuses files that have the same case for different models or tasks."""
    for one, other in combinations([file for file in files if file.ids], 2):
        for kind in one.names:
            _refuse_to_pool(one, other, kind)
    names = {"tool": _listed({file.tool for file in files if file.tool})}
    for kind in ("model", "task"):
        names[kind] = _listed(set().union(*(file.names[kind] for file in files)))
    return Provenance(**names) if any(names.values()) else None


def _listed(names: set[str]) -> str | None:
    return ", ".join(sorted(names)) if 0 < len(names) <= _MOST_NAMES else None


def _refuse_to_pool(one: Measured, other: Measured, kind: str) -> None:
    first, second = one.names[kind], other.names[kind]
    if first and second and first.isdisjoint(second) and not one.ids.isdisjoint(other.ids):
        cause = (
            f"is of the {kind} {quote_some(sorted(second), 2)}, and {quote(one.source.name)} has the same cases for "
            f"{quote_some(sorted(first), 2)}, so they are not trials of one system"
        )
        raise other.source.error(cause, "Give each a suite of its own, or remove the one that is out of date")
