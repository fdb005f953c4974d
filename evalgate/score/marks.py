"""Responses and labels, read and matched to each other and to a rubric's criteria."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from math import fsum
from typing import Any, ClassVar

import msgspec

from evalgate.errors import suggest
from evalgate.files import values
from evalgate.files.records import Batch, field_name, peek, read_batches
from evalgate.files.rows import Id, column_names, read_numbered, typed_batches
from evalgate.files.source import Input, Record, Source
from evalgate.rubric.model import Criterion, Level, Rubric
from evalgate.score.cases import Case, CaseKey, named, require_distinct
from evalgate.text import quote

_OUTPUT_NAMES = {"response_id": "output_id", "prompt_id": "item_id", "case_id": "item_id"}
_REVIEWER_NAMES = ("reviewer", "annotator_id", "annotator", "rater_id", "rater", "judge_id", "judge")


class Response(Case, gc=False):
    ALIASES: ClassVar[dict[str, str]] = {
        **_OUTPUT_NAMES,
        **dict.fromkeys(("response", "completion", "prediction"), "output"),
        "id": "output_id",
        "prompt": "input",
        "reference": "expected",
    }

    output_id: Id | None = None
    item_id: Id | None = None
    output: Any = None
    expected: Any = None


class Label(msgspec.Struct, gc=False):
    ALIASES: ClassVar[dict[str, str]] = {
        **_OUTPUT_NAMES,
        **dict.fromkeys(_REVIEWER_NAMES, "reviewer_id"),
        **dict.fromkeys(("value", "criteria_met", "met"), "score"),
        "criterion": "criterion_id",
        "explanation": "rationale",
        "id": "row_id",
    }

    criterion_id: Id
    output_id: Id | None = None
    item_id: Id | None = None
    # `id` may number the labels themselves, so it names the output only when nothing else does.
    row_id: Id | None = None
    trial: int | None = None
    score: float | bool | str | None = None
    applicable: bool | None = None
    rationale: str | None = None
    reviewer_id: Id | None = None


class Mark(msgspec.Struct, gc=False):
    """A label on the criterion's own scale, or None where the criterion does not apply."""

    score: float | None
    rationale: str | None
    reviewer: str | None = None
    line: int = 0
    reviewers: int | None = None


class Sheet:
    """The criteria that the outputs of one item are marked on."""

    def __init__(self, rubric: Rubric, item: str | None) -> None:
        criteria = rubric.by_item.get(None, []) + (rubric.by_item.get(item, []) if item else [])
        self.item, self.criteria = item, criteria
        self.keys = [criterion.key for criterion in criteria]
        self.slots: dict[str, list[int]] = {}
        for slot, criterion in enumerate(criteria):
            self.slots.setdefault(criterion.id, []).append(slot)

    @cached_property
    def other_names(self) -> dict[str, list[int]]:
        """A label may also give a criterion's name or text, in any letter case."""
        names: dict[str, list[int]] = {}
        for slot, criterion in enumerate(self.criteria):
            spellings = (criterion.id, criterion.key, criterion.text, criterion.details.get("label", criterion.id))
            for name in set(map(field_name, spellings)):
                names.setdefault(name, []).append(slot)
        return names


Marks = dict[str | None, Mark]


class Marked(msgspec.Struct, gc=False):
    """One output, with a place for each criterion of its sheet: no mark, one, or one for each reviewer."""

    sheet: Sheet
    response: Response | None
    marks: list[Mark | Marks | None]

    def combined(self) -> list[Mark | None]:
        return [_combine(marks) if isinstance(marks, dict) else marks for marks in self.marks]


def _combine(marks: Marks) -> Mark:
    """The mean of the reviewers who found the criterion applicable. It does not apply only if none did."""
    if len(marks) == 1:
        return next(iter(marks.values()))
    scores = [mark.score for mark in marks.values() if mark.score is not None]
    notes = sorted(f"{name or 'unnamed'}: {mark.rationale}" for name, mark in marks.items() if mark.rationale)
    return Mark(fsum(scores) / len(scores) if scores else None, "\n".join(notes) or None, reviewers=len(marks))


def read_marks(rubric: Rubric, responses: Input | None, labels: Input) -> Iterator[tuple[CaseKey, Marked]]:
    """Every output in the order of its id and trial. Each is let go once it has been taken."""
    outputs = _Reader(rubric, None if responses is None else Source.of(responses), Source.of(labels)).read()
    for key in sorted(outputs, key=lambda key: (key[0], key[1] is not None, key[1])):
        yield key, outputs.pop(key)


class _Reader:
    def __init__(self, rubric: Rubric, responses: Source | None, labels: Source) -> None:
        self.rubric, self.responses, self.labels = rubric, responses, labels
        self.sheets: dict[str | None, Sheet] = {}
        self.outputs: dict[CaseKey, Marked] = {}
        # Each response with its line, by id and then trial.
        self.answers: dict[str, dict[int | None, tuple[int, Response]]] = {}

    def read(self) -> dict[CaseKey, Marked]:
        if self.responses is not None:
            self._read_responses(self.responses)
        any_score = False
        for lines, labels in self._label_batches():
            any_score = self._take(lines, labels) or any_score
        if not any_score:
            remedy = "Write rows of `output_id`, `criterion_id` and `score`, or use `--map score=FIELD`"
            raise self.labels.error("has no label with a score", remedy)
        labelled = {id for id, _ in self.outputs}
        for id, trials in self.answers.items():
            for trial, (line, response) in trials.items():
                if id not in labelled or (len(trials) > 1 and (id, trial) not in self.outputs):
                    self._open((id, trial), response, response.item_id, self.responses or self.labels, line)
        return self.outputs

    def _read_responses(self, source: Source) -> None:
        keys = []
        for line, response in read_numbered(source, Response):
            if (id := (response.output_id or response.item_id or "").strip()) == "":
                remedy = "Add it, or name the field that holds it with `--map output_id=FIELD`"
                raise source.error("a response has no `output_id`", remedy, line)
            self.answers.setdefault(id, {})[response.trial] = line, response
            keys.append((line, (id, response.trial)))
        if not keys:
            raise source.error("has no responses", "Write one row for each output")
        require_distinct(source, keys)

    def _label_batches(self) -> Iterator[tuple[Sequence[int], list[Label]]]:
        first, batches = peek(read_batches(self.labels, column_names(Label)))
        if first is not None and "sub_tasks" in first:
            trees = (pair for batch in batches for pair in zip(batch.lines, batch.records, strict=True))
            leaves = ((line, list(_graded(self.labels, line, tree, tree))) for line, tree in trees)
            batches = (Batch([line] * len(records), records) for line, records in leaves)
        return typed_batches(self.labels, batches, Label)

    def _take(self, lines: Sequence[int], labels: list[Label]) -> bool:
        """Put each label in its place. This loop runs for every label, so the usual case makes no call."""
        outputs, any_score = self.outputs, False
        for line, label in zip(lines, labels, strict=True):
            id = label.output_id or label.item_id or label.row_id or ""
            output = outputs.get((id, label.trial)) or self._output(id.strip(), label, line)
            sheet = output.sheet
            if label.item_id is not None and label.item_id != sheet.item and label.item_id in self.rubric.by_item:
                cause = f"gives the output {quote(id)} a second item, {quote(label.item_id)}"
                raise self.labels.error(cause, "Give each item's output its own `output_id`, and one `item_id`", line)
            for slot in sheet.slots.get(label.criterion_id) or self._slots(sheet, label.criterion_id, line):
                criterion, score = sheet.criteria[slot], label.score
                if label.applicable is False:
                    score = None
                elif type(score) is not float or not criterion.low <= score <= criterion.high:
                    score = self._score(score, criterion, line)
                    if score is None:
                        continue
                any_score = True
                mark = Mark(score, label.rationale, label.reviewer_id, line)
                earlier = output.marks[slot]
                output.marks[slot] = mark if earlier is None else self._joined(earlier, mark, id, criterion)
        return any_score

    def _output(self, id: str, label: Label, line: int) -> Marked:
        if not id:
            remedy = "Add it, or name the field that holds it with `--map output_id=FIELD`"
            raise self.labels.error("a label has no `output_id`", remedy, line)
        trial, response = label.trial, None
        if self.responses is not None:
            trials = self.answers.get(id, {})
            if trial is None and len(trials) == 1:
                trial = next(iter(trials))
            if not (found := trials.get(trial) or trials.get(None)):
                remedy = (
                    "Give the label the `trial` of its response" if trials else "Correct the id, or add the response"
                )
                cause = f"labels the output {named((id, trial))}, which is not in {quote(self.responses.name)}"
                raise self.labels.error(cause, remedy, line)
            response = found[1]
        item = (response.item_id if response else None) or label.item_id
        return self.outputs.get((id, trial)) or self._open((id, trial), response, item, self.labels, line)

    def _open(self, key: CaseKey, response: Response | None, item: str | None, source: Source, line: int) -> Marked:
        by_item = self.rubric.by_item
        item = item or key[0]
        own = item if item in by_item else None
        if own not in by_item:
            remedy = "Give the output the `item_id` of its criteria"
            raise source.error(f"the rubric is per item, and has no criteria for {quote(item)}", remedy, line)
        if own not in self.sheets:
            self.sheets[own] = Sheet(self.rubric, own)
        sheet = self.sheets[own]
        self.outputs[key] = output = Marked(sheet, response, [None] * len(sheet.criteria))
        return output

    def _slots(self, sheet: Sheet, name: str, line: int) -> list[int]:
        if slots := sheet.other_names.get(field_name(name)):
            if len({sheet.criteria[slot].text for slot in slots}) == 1:
                return slots
            remedy = "Use the id: " + " or ".join(quote(sheet.criteria[slot].id) for slot in slots[:5])
            raise self.labels.error(f"{quote(name)} names several criteria", remedy, line)
        if name in self.rubric.by_key or f"{sheet.item}/{name}" in self.rubric.by_key:
            raise self.labels.error(f"labels the group {quote(name)}", "Label its members; they give its score", line)
        scope = "the rubric" if sheet.item is None else f"the rubric of {quote(sheet.item)}"
        raise self.labels.error(f"the criterion {quote(name)} is not in {scope}", suggest(name, sheet.slots), line)

    def _score(self, written: float | str | None, criterion: Criterion, line: int) -> float | None:
        try:
            return _to_score(written, criterion.low, criterion.high, criterion.levels)
        except ValueError:
            cause = f"the score for {quote(criterion.id)} is {quote(written)}"
            scale = f"Write a number from {criterion.low:g} to {criterion.high:g}"
            raise self.labels.error(cause, f"{scale}, or state the criterion's scale in the rubric", line) from None

    def _joined(self, earlier: Mark | Marks, mark: Mark, id: str, criterion: Criterion) -> Marks:
        marks = earlier if isinstance(earlier, dict) else {earlier.reviewer: earlier}
        other = marks.setdefault(mark.reviewer, mark)
        if other.score != mark.score:
            cause = f"contradicts the label on line {other.line} for {quote(id)} and {quote(criterion.id)}"
            raise self.labels.error(cause, "Remove one, or tell them apart with `reviewer_id` or `trial`", mark.line)
        # Of a repeated label's rationales, the one that is kept must not depend on the order of the rows.
        other.rationale = max(other.rationale or "", mark.rationale or "") or None
        return marks


@lru_cache(maxsize=1 << 12, typed=True)
def _to_score(written: float | str | None, low: float, high: float, levels: tuple[Level, ...]) -> float | None:
    """A number, a share of the scale, yes or no, or a level's name. A blank is no label at all."""
    word = written.strip().lower() if isinstance(written, str) else ""
    by_name = {level.name.lower(): level.value for level in levels if level.name and level.value is not None}
    if word in by_name:
        score = by_name[word]
    elif values.is_blank(written):
        return None
    elif isinstance(written, bool) or (word.isalpha() and word in values.BOOLEANS):
        score = high if values.to_boolean(written) else low
    else:
        score = values.to_number(written)
        score = low + score * (high - low) if word.endswith("%") else score
    if not low <= score <= high:
        raise ValueError
    return score


def _graded(source: Source, line: int, root: Record, node: Any) -> Iterator[Record]:
    """The leaves of a graded PaperBench tree, as labels for one output that is named after the root."""
    if not isinstance(node, dict) or not isinstance(members := node.get("sub_tasks") or [], list):
        raise source.error("has `sub_tasks` that are not a list of objects", "Write the graded tree again", line)
    for member in members:
        yield from _graded(source, line, root, member)
    if not members:
        yield {
            "output_id": root.get("output_id", root.get("id")),
            "item_id": root.get("item_id"),
            "criterion_id": node.get("id"),
            "score": node.get("score") if node.get("valid_score", True) else None,
            "rationale": node.get("explanation") or None,
        }
