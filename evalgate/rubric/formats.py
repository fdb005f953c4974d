"""Any rubric file as the one model. Scoring stops at the first defect; lint reports them all."""

import re
from collections import Counter
from collections.abc import Iterator
from math import fsum
from typing import Any

from evalgate.errors import EvalgateError
from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.source import Input, Source
from evalgate.files.struct_rows import to_row
from evalgate.files.write import digest
from evalgate.rubric import scales
from evalgate.rubric.entries import MAX_DEPTH, Entry, Fields, Problem, field_of, read_entries
from evalgate.rubric.model import Criterion, Rubric
from evalgate.text import quote

MAX_WEIGHT = 1e12
_NAME_WORDS = 4
_LIKE_A_WEIGHT = re.compile(
    r"^(?:max_|total_|relative_|criterion_)?(?:w[eight]{4,6}s?|wt|points?|pts|marks|importance)(?:$|_)"
    r"|^(?:score|worth|percent|percentage|%)$"
)


def read_rubric(given: Input) -> Rubric:
    """EvalKit rows, rubric-spec, HealthBench, PaperBench, or plain criteria in JSON, YAML, CSV or Markdown."""
    draft = Draft(Source.of(given))
    problems = [problem for found in draft.defects.values() for problem in found]
    if problems:
        first = min(problems, key=lambda problem: problem.entry.number if problem.entry else 0)
        raise draft.source.error(first.message, first.remedy, first.entry.line if first.entry else None)
    return Rubric(criteria=[entry.criterion for entry in draft.entries])


class Draft:
    """A rubric file's readable entries, and by kind the defects that keep it from scoring."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.format, self.top, self.written = read_entries(source)
        self.defects: dict[str, list[Problem]] = {"field": [], "weight": [], "id": [], "total": []}
        self.entries = [entry for entry in self.written if self._read(entry)]
        if not self.written:
            self._defect("field", None, "the rubric has no criteria", "Add one, with an id, its text and a weight")
        self._by_key = self._identify()
        self._link()
        self.siblings: dict[tuple[str | None, str | None], list[Entry]] = {}
        for entry in self.entries:
            self.siblings.setdefault((entry.criterion.item, entry.criterion.parent), []).append(entry)
        self.groups = {entry.criterion.parent_key for entry in self.entries}
        for entry in self.entries:
            if not entry.criterion.text and entry.criterion.key not in self.groups:
                remedy = "Add `criterion`, or name the field that holds it with `--map criterion=FIELD`"
                self._defect("field", entry, "a criterion has no text", remedy)
        self._add_up_groups()
        self._check_weights()

    @property
    def has_schema(self) -> bool:
        """Whether the file's format asks for more than scoring needs."""
        return self.format in ("evalkit", "rubric-spec")

    def totals(self) -> Iterator[list[Entry]]:
        """The criteria whose weights are added up together: a group's, or an item's own and then those for all."""
        shared = self.siblings.get((None, None), [])
        per_item = any(item is not None for item, _ in self.siblings)
        for (item, parent), members in self.siblings.items():
            if parent is None and item is not None:
                yield members + shared
            elif parent is not None or not per_item:
                yield members

    def _defect(self, kind: str, entry: Entry | None, message: str, remedy: str, words: str = "") -> None:
        self.defects[kind].append(Problem(entry, message, words, remedy, "error"))

    def _read(self, entry: Entry) -> bool:
        try:
            entry.fields = fields = to_row(self.source, entry.line, entry.record, Fields)
        except EvalgateError as error:
            self._defect("field", entry, error.cause, error.remedy)
            return False
        text, description, name = (
            " ".join((t or "").split()) for t in (fields.criterion, fields.description, fields.label)
        )
        # Beside a description, a few words are the criterion's name and not its text.
        if description and len(text.split()) <= _NAME_WORDS:
            text, description, name = description, "", name or text
        text = text or name
        if not name and not fields.criterion_id and len(text.split()) <= _NAME_WORDS:
            name = text
        details = {field_name(str(key)): value for key, value in entry.record.items() if not field_of(str(key))}
        details |= {key: value for key, value in (("label", name), ("description", description)) if value}
        item = fields.item_id or (entry.parent.criterion.item if entry.parent else entry.item)
        entry.criterion = Criterion(
            id=fields.criterion_id or "", text=text, item=item, parent=fields.parent_id, details=details
        )
        try:
            entry.criterion.weight = _weight(fields.weight)
        except ValueError as expected:
            written = str(fields.weight)
            self._defect("weight", entry, f"the weight is {quote(fields.weight)}", f"Write {expected}", written)
        self._read_scale(entry)
        return True

    def _read_scale(self, entry: Entry) -> None:
        criterion, fields = entry.criterion, entry.fields
        kind, given = fields.scoring_type, fields.score_levels
        if isinstance(kind, dict) and "max" in kind:
            kind = f"{kind.get('min', 0)} to {kind['max']}"
        elif given is None and isinstance(kind, list | dict):
            kind, given = None, kind
        criterion.scoring_type = None if values.is_blank(kind) else str(kind).strip().lower()
        try:
            levels = [] if values.is_blank(given) else scales.read_levels(given)
        except ValueError as expected:
            self._defect("field", entry, f"the levels are {quote(given)}", f"Write {expected}", str(given))
            return
        for key, text in entry.record.items():
            if level := scales.level_named(str(key), text):
                levels.append(level)
                criterion.details.pop(field_name(str(key)), None)
        criterion.levels = tuple(sorted(levels, key=lambda level: (level.value is None, level.value or 0, level.name)))
        try:
            criterion.low, criterion.high = scales.read_range(
                criterion.scoring_type, levels, fields.min_score, fields.max_score
            )
        except ValueError as expected:
            stated = kind or [fields.min_score, fields.max_score]
            self._defect("field", entry, f"the scale is {quote(stated)}", f"Write {expected}", str(kind or ""))

    def _identify(self) -> dict[str, Entry]:
        """A missing id comes from the name or the text, never from the position, which an edit would shift."""
        first: dict[str, Entry] = {}
        repeats: Counter[str] = Counter()
        for entry in self.entries:
            criterion = entry.criterion
            if entry.parent:
                criterion.parent = entry.parent.criterion.id or None
            if not criterion.id:
                name = re.sub(r"[^\w.+#]+", "_", criterion.details.get("label", "").lower()).strip("_.")
                criterion.id = name or "c-" + digest(criterion.text, 8)
                repeats[criterion.key] += 1
                if repeats[criterion.key] > 1:
                    criterion.id += f"-{repeats[criterion.key]}"
            if (earlier := first.setdefault(criterion.key, entry)) is not entry:
                message = f"the id {quote(criterion.id)} is already used on line {earlier.line}"
                self._defect("id", entry, message, "Give each criterion an id of its own", criterion.id)
        return first

    def _link(self) -> None:
        for entry in self.entries:
            criterion = entry.criterion
            if criterion.parent is None:
                continue
            if criterion.parent_key in self._by_key:
                if self._depth(criterion) > MAX_DEPTH:
                    message = f"the parents of {quote(criterion.id)} form a circle, or exceed {MAX_DEPTH} levels"
                    self._defect("field", entry, message, "Correct `parent_id`", criterion.parent)
            elif entry.fields.effective_weight is not None:
                # The leaves of a tree without its groups: the weight through all the levels is given instead.
                criterion.weight, criterion.parent = entry.fields.effective_weight, None
            else:
                message = f"the parent {quote(criterion.parent)} is not in the rubric"
                self._defect("field", entry, message, "Add it, or correct `parent_id`", criterion.parent)

    def _depth(self, criterion: Criterion) -> int:
        """How many groups it is within, counted only to just past the limit, as parents may form a circle."""
        depth = 0
        while depth <= MAX_DEPTH and (key := criterion.parent_key) in self._by_key:
            criterion, depth = self._by_key[key].criterion, depth + 1
        return depth

    def _add_up_groups(self) -> None:
        """Where no group states a weight and all their members do, each is worth its members' points."""
        for groups in sorted(self.siblings.values(), key=lambda members: -self._depth(members[0].criterion)):
            inside = [self.siblings.get((group.criterion.item, group.criterion.id), []) for group in groups]
            if not any(map(_has_weight, groups)) and all(own and all(map(_has_weight, own)) for own in inside):
                for group, own in zip(groups, inside, strict=True):
                    points = fsum(max(member.criterion.weight, 0) for member in own)
                    group.fields.weight = group.criterion.weight = points

    def _check_weights(self) -> None:
        for members in self.siblings.values():
            unweighted = [entry for entry in members if not _has_weight(entry)]
            for entry in unweighted if len(unweighted) < len(members) else ():
                message = f"{quote(entry.criterion.id)} has no weight, while the criteria beside it do"
                self._defect("weight", entry, message, "Give it one")
            if len(unweighted) == len(members):
                for name in filter(_LIKE_A_WEIGHT.search, members[0].criterion.details):
                    remedy = "Rename it to `weight`, or name it with `--map weight=FIELD`"
                    self._defect(
                        "weight", members[0], f"there is no `weight`, but there is {quote(name)}", remedy, name
                    )
        for members in self.totals():
            if not any(entry.criterion.weight > 0 for entry in members):
                item, parent = members[0].criterion.item, members[0].criterion.parent
                scope = f"in the group {quote(parent)}" if parent else f"for {quote(item)}" if item else "in the rubric"
                remedy = "Add one; a group of faults takes the negative weight itself, and its members positive ones"
                self._defect("total", members[0], f"no criterion {scope} has a positive weight", remedy)


def _has_weight(entry: Entry) -> bool:
    return not values.is_blank(entry.fields.weight)


def _weight(written: Any) -> float:
    if values.is_blank(written):
        return 1.0
    if isinstance(written, str):
        written = re.sub(r"(?i)(points?|pts?)\s*$", "", written.replace("–", "-"))
    if isinstance(written, bool) or abs(weight := values.to_number(written)) > MAX_WEIGHT:
        raise ValueError("a number of ordinary size")
    return weight
