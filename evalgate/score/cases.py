"""What responses and predictions have in common: one model output, with the facts that a run keeps."""

from collections.abc import Iterable
from typing import Any

import msgspec

from evalgate.files.source import Source
from evalgate.files.struct_rows import Amount, Id
from evalgate.files.values import to_error
from evalgate.model.row import Row
from evalgate.text import quote

CaseKey = tuple[str, int | None]


class Case(msgspec.Struct, gc=False):
    trial: int | None = None
    input: Any = None
    error: Any = None
    latency: Amount | None = None
    cost: Amount | None = None
    tags: tuple[str, ...] = ()
    group: Id | None = None

    @property
    def crash(self) -> str | None:
        return to_error(self.error)

    def row(self, id: str, **results: Any) -> Row:
        facts = {name: getattr(self, name) for name in Case.__struct_fields__}
        facts.update(results, error=self.crash)
        return Row(id=id, **facts)


def require_distinct(source: Source, numbered: Iterable[tuple[int, CaseKey]]) -> None:
    first: dict[CaseKey, int] = {}
    for line, key in numbered:
        if key in first:
            remedy = "Give each output its own id, or number repeated runs with `trial`"
            raise source.error(f"repeats the output {named(key)} of line {first[key]}", remedy, line)
        first[key] = line


def named(key: CaseKey) -> str:
    return quote(key[0]) + ("" if key[1] is None else f" (trial {key[1]})")
