"""A rubric as far as it can be read: criteria with their ids, groups and weights, and the defects on the way."""

import re
from collections import Counter
from collections.abc import Iterator
from math import fsum
from typing import Literal

from evalgate.errors import EvalgateError
from evalgate.files.rows import to_row
from evalgate.files.source import Record, Source
from evalgate.files.write import digest
from evalgate.rubric.criteria import read_criterion, set_scale, set_weight
from evalgate.rubric.entries import MAX_DEPTH, Entry, Problem
from evalgate.rubric.fields import Fields
from evalgate.rubric.model import Criterion
from evalgate.text import quote

Format = Literal["evalkit", "rubric-spec", "json-rows", "other"]
# Each kind of defect has a lint rule of its own.
DefectKind = Literal["field", "weight", "id", "total"]

_LIKE_A_WEIGHT = re.compile(
    r"^(?:max_|total_|relative_|criterion_)?(?:w[eight]{4,6}s?|wt|points?|pts|marks|importance)(?:$|_)"
    r"|^(?:score|worth|percent|percentage|%)$"
)


class Draft:
    """A rubric file's readable entries, and the defects that keep it from scoring. `top` is its first record."""

    def __init__(self, source: Source, format: Format, top: Record, written: list[Entry]) -> None:
        self.format, self.top = format, top
        self.defects: dict[DefectKind, list[Problem]] = {"field": [], "weight": [], "id": [], "total": []}
        self.entries: list[Entry] = []
        # The entries under each item and parent id.
        self.siblings: dict[tuple[str | None, str | None], list[Entry]] = {}
        self._by_key: dict[str, Entry] = {}

        if not written:
            self._defect("field", None, "the rubric has no criteria", "Add one, with an id, its text and a weight")
        for entry in written:
            self._read(source, entry)
        self._give_ids()
        for entry in self.entries:
            self._check_parent(entry)
        for entry in self.entries:
            self.siblings.setdefault((entry.criterion.item, entry.criterion.parent), []).append(entry)
        group_keys = {entry.criterion.parent_key for entry in self.entries}
        self.leaves = [entry for entry in self.entries if entry.criterion.key not in group_keys]
        self._check_texts()
        self._weigh_groups()
        self._check_weights()
        self._check_totals()

    @property
    def has_schema(self) -> bool:
        """Whether the file's format asks for more than scoring needs."""
        return self.format in ("evalkit", "rubric-spec")

    def all_defects(self) -> list[Problem]:
        return [problem for problems in self.defects.values() for problem in problems]

    def totals(self) -> Iterator[list[Entry]]:
        """The criteria whose weights are added up together: a group's, or an item's own and then those for all."""
        shared = self.siblings.get((None, None), [])
        has_items = any(item is not None for item, _ in self.siblings)
        for (item, parent), members in self.siblings.items():
            if parent is None and item is not None:
                yield members + shared
            elif parent is not None or not has_items:
                yield members

    def _defect(self, kind: DefectKind, entry: Entry | None, message: str, remedy: str, words: str = "") -> None:
        self.defects[kind].append(Problem(entry, message, words, remedy, "error"))

    def _read(self, source: Source, entry: Entry) -> None:
        """Fill in an entry, and keep it if its fields can be read."""
        try:
            entry.fields = to_row(source, entry.line, entry.record, Fields)
        except EvalgateError as error:
            self._defect("field", entry, error.cause, error.remedy)
            return
        entry.criterion = read_criterion(entry)
        if problem := set_weight(entry):
            self.defects["weight"].append(problem)
        if problem := set_scale(entry):
            self.defects["field"].append(problem)
        self.entries.append(entry)

    def _give_ids(self) -> None:
        """Make up the missing ids, tell nested members their parent's, and find those that repeat."""
        made_up: Counter[str] = Counter()
        for entry in self.entries:
            criterion = entry.criterion
            if entry.parent:
                criterion.parent = entry.parent.criterion.id or None
            if not criterion.id:
                criterion.id = _made_up_id(criterion)
                made_up[criterion.key] += 1
                if made_up[criterion.key] > 1:
                    criterion.id += f"-{made_up[criterion.key]}"
            first = self._by_key.setdefault(criterion.key, entry)
            if first is not entry:
                message = f"the id {quote(criterion.id)} is already used on line {first.line}"
                self._defect("id", entry, message, "Give each criterion an id of its own", criterion.id)

    def _check_parent(self, entry: Entry) -> None:
        criterion = entry.criterion
        if criterion.parent is None:
            return
        if criterion.parent_key in self._by_key:
            if self._depth(criterion) > MAX_DEPTH:
                message = f"the parents of {quote(criterion.id)} form a circle, or exceed {MAX_DEPTH} levels"
                self._defect("field", entry, message, "Correct `parent_id`", criterion.parent)
        elif entry.fields.effective_weight is not None:
            # The leaves of a tree without its groups: the weight through all the levels is given instead.
            criterion.weight = entry.fields.effective_weight
            criterion.parent = None
        else:
            message = f"the parent {quote(criterion.parent)} is not in the rubric"
            self._defect("field", entry, message, "Add it, or correct `parent_id`", criterion.parent)

    def _depth(self, criterion: Criterion) -> int:
        """How many groups it is within, counted only to just past the limit, as parents may form a circle."""
        depth = 0
        while depth <= MAX_DEPTH and criterion.parent_key in self._by_key:
            criterion = self._by_key[criterion.parent_key].criterion
            depth += 1
        return depth

    def _check_texts(self) -> None:
        for entry in self.leaves:
            if not entry.criterion.text:
                remedy = "Add `criterion`, or name the field that holds it with `--map criterion=FIELD`"
                self._defect("field", entry, "a criterion has no text", remedy)

    def _weigh_groups(self) -> None:
        """Where no group states a weight and all their members do, make each worth its members' points."""
        deepest_first = sorted(self.siblings.values(), key=lambda entries: -self._depth(entries[0].criterion))
        for groups in deepest_first:
            if any(group.has_weight for group in groups) or not all(map(self._has_weighted_members, groups)):
                continue
            for group in groups:
                points = fsum(max(member.criterion.weight, 0) for member in self._members(group))
                group.fields.weight = group.criterion.weight = points

    def _members(self, group: Entry) -> list[Entry]:
        return self.siblings.get((group.criterion.item, group.criterion.id), [])

    def _has_weighted_members(self, group: Entry) -> bool:
        members = self._members(group)
        return bool(members) and all(member.has_weight for member in members)

    def _check_weights(self) -> None:
        """Siblings must all have a weight or all have none, and then no field that was meant as one."""
        for members in self.siblings.values():
            unweighted = [entry for entry in members if not entry.has_weight]
            if len(unweighted) < len(members):
                for entry in unweighted:
                    message = f"{quote(entry.criterion.id)} has no weight, while the criteria beside it do"
                    self._defect("weight", entry, message, "Give it one")
                continue
            for name in filter(_LIKE_A_WEIGHT.search, members[0].criterion.details):
                message = f"there is no `weight`, but there is {quote(name)}"
                remedy = "Rename it to `weight`, or name it with `--map weight=FIELD`"
                self._defect("weight", members[0], message, remedy, name)

    def _check_totals(self) -> None:
        for members in self.totals():
            if not any(entry.criterion.weight > 0 for entry in members):
                message = f"no criterion {_scope(members[0].criterion)} has a positive weight"
                remedy = "Add one; a group of faults takes the negative weight itself, and its members positive ones"
                self._defect("total", members[0], message, remedy)


def _made_up_id(criterion: Criterion) -> str:
    """An id from the name or the text, and never from the position, which an edit would shift."""
    name = criterion.details.get("label", "").lower()
    return re.sub(r"[^\w.+#]+", "_", name).strip("_.") or "c-" + digest(criterion.text, 8)


def _scope(criterion: Criterion) -> str:
    if criterion.parent:
        return f"in the group {quote(criterion.parent)}"
    return f"for {quote(criterion.item)}" if criterion.item else "in the rubric"
