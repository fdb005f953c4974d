"""Labels matched to their responses and to a rubric's criteria."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from evalgate.errors import EvalgateError, suggest
from evalgate.files.names import field_name
from evalgate.files.source import Input, Source
from evalgate.importers.labels.columns import LabelBatch, Reading
from evalgate.importers.labels.read import read_labels
from evalgate.importers.labels.sheet import Layout
from evalgate.model.label import FIELD_NAMES, ITEM_NAMES
from evalgate.rubric.model import Criterion, Rubric
from evalgate.score.marks import Mark, MarkedOutput, Sheet, mean_mark, to_mark
from evalgate.score.outputs import OutputKey, Response, output_name, read_responses
from evalgate.text import quote

_READING = Reading(
    fields=(
        *("output_id", "item_id", "trial", "criterion_id", "score"),
        *("applicable", "rationale", "reviewer_id", "adjudicated"),
    ),
    required=("criterion_id", "output_id"),
    preferred={
        # `id` may number the labels themselves, so it names the output only when no item does.
        "output_id": list(dict.fromkeys([*FIELD_NAMES["output_id"], *FIELD_NAMES["item_id"], *ITEM_NAMES])),
        "score": ("score", "value", "criteria_met", "met"),
    },
)


@dataclass(slots=True)
class _OpenOutput:
    """An output whose labels are still being read."""

    sheet: Sheet
    response: Response | None
    # The first mark in each slot, and its line.
    marks: list[Mark | None]
    lines: list[int]
    # For each slot that has several marks, all of them with their lines.
    repeats: dict[int, list[tuple[int, Mark]]]


def read_marks(rubric: Rubric, responses: Input | None, labels: Input) -> Iterator[MarkedOutput]:
    """Every output with its marks, in the order of its id and trial."""
    label_file = Source.of(labels)
    matcher = _Matcher(rubric, None if responses is None else Source.of(responses), label_file)
    # A rubric for each item has too many criteria to give each a column.
    layout = Layout(rubric_names=Sheet(rubric, None).slots_by_name)
    for batch in read_labels(label_file, _READING, layout=layout if layout.rubric_names else None):
        matcher.add(batch)
    outputs = matcher.finish()
    for output_id, trial in sorted(outputs, key=lambda key: (key[0], key[1] is not None, key[1])):
        # Letting each output go keeps the labels and the scores from being in memory at once.
        output = outputs.pop((output_id, trial))
        for slot, numbered in output.repeats.items():
            criterion = output.sheet.criteria[slot]
            adjudicated = [(line, mark) for line, mark in numbered if mark.adjudicated]
            marks = _one_for_each_reviewer(label_file, adjudicated or numbered, output_id, criterion)
            output.marks[slot] = mean_mark(marks)
        yield MarkedOutput(output_id, trial, output.sheet, output.response, output.marks)


def _one_for_each_reviewer(
    source: Source, numbered_marks: list[tuple[int, Mark]], output_id: str, criterion: Criterion
) -> list[Mark]:
    kept: dict[str | None, Mark] = {}
    first_lines: dict[str | None, int] = {}
    for line, mark in numbered_marks:
        earlier = kept.setdefault(mark.reviewer, mark)
        first_line = first_lines.setdefault(mark.reviewer, line)
        if earlier.score != mark.score:
            cause = f"contradicts the label on line {first_line} for {quote(output_id)} and {quote(criterion.id)}"
            raise source.error(cause, "Remove one, or tell them apart with `reviewer_id` or `trial`", line)
        # Of a repeated label's rationales, the one that is kept must not depend on the order of the rows.
        if mark is not earlier:
            kept[mark.reviewer] = replace(mark, rationale=max(earlier.rationale or "", mark.rationale or "") or None)
    return list(kept.values())


class _Matcher:
    def __init__(self, rubric: Rubric, response_file: Source | None, label_file: Source) -> None:
        self.rubric, self.response_file, self.label_file = rubric, response_file, label_file
        self.sheets: dict[str | None, Sheet] = {}
        self.outputs: dict[OutputKey, _OpenOutput] = {}
        # Each response with its line, by id and then by trial.
        self.responses: dict[str, dict[int | None, tuple[int, Response]]] = {}
        if response_file is not None:
            for line, (output_id, trial), response in read_responses(response_file):
                self.responses.setdefault(output_id, {})[trial] = line, response

    def add(self, batch: LabelBatch) -> None:
        """Put each label in the slot of its criterion."""
        rows = zip(batch.lines, *(batch.columns[field] for field in _READING.fields), strict=True)
        for line, output_id, item_id, trial, criterion_name, written, applicable, rationale, reviewer, final in rows:
            output = self.outputs.get((output_id, trial)) or self._output(output_id, trial, item_id, line)
            sheet = output.sheet
            if item_id is not None:
                self._require_same_item(output_id, item_id, sheet, line)
            for slot in sheet.slots_by_id.get(criterion_name) or self._slots_by_name(sheet, criterion_name, line):
                try:
                    mark = to_mark(sheet, slot, written, applicable, rationale, reviewer, final)
                # A list or an object cannot be hashed.
                except (ValueError, TypeError):
                    raise self._off_the_scale(written, sheet.criteria[slot], line) from None
                first = output.marks[slot]
                if first is None:
                    output.marks[slot], output.lines[slot] = mark, line
                elif mark is not None:
                    output.repeats.setdefault(slot, [(output.lines[slot], first)]).append((line, mark))

    def finish(self) -> dict[OutputKey, _OpenOutput]:
        """Every output, including each response that no label names."""
        if not any(any(output.marks) for output in self.outputs.values()):
            remedy = "Write rows of `output_id`, `criterion_id` and `score`, or use `--map score=FIELD`"
            raise self.label_file.error("has no label with a score", remedy)
        if self.response_file is None:
            return self.outputs
        labelled_ids = {output_id for output_id, _ in self.outputs}
        for output_id, trials in self.responses.items():
            # A lone response serves every trial that its labels name.
            if output_id in labelled_ids and len(trials) == 1:
                continue
            for trial, (line, response) in trials.items():
                if (output_id, trial) not in self.outputs:
                    sheet = self._sheet(response.item_id or output_id, self.response_file, line)
                    self._open((output_id, trial), sheet, response)
        return self.outputs

    def _output(self, output_id: str, trial: int | None, item_id: str | None, line: int) -> _OpenOutput:
        """The output that a label is for, which is opened if this is its first label."""
        output_id = output_id.strip()
        if not output_id:
            raise self.label_file.error("a row has a blank `output_id`", "Fill it in", line)
        response = None
        if self.response_file is not None:
            trial, response = self._response(self.response_file, output_id, trial, line)
            item_id = response.item_id or item_id
        if (output_id, trial) not in self.outputs:
            self._open((output_id, trial), self._sheet(item_id or output_id, self.label_file, line), response)
        return self.outputs[output_id, trial]

    def _response(self, source: Source, output_id: str, trial: int | None, line: int) -> tuple[int | None, Response]:
        """A label's trial and response. Either may leave the trial out if the output has only one response."""
        trials = self.responses.get(output_id, {})
        if trial is None and len(trials) == 1:
            (trial,) = trials
        numbered = trials.get(trial) or trials.get(None)
        if numbered is None:
            cause = f"labels the output {output_name(output_id, trial)}, which is not in {quote(source.name)}"
            remedy = "Give the label the `trial` of its response" if trials else "Correct the id, or add the response"
            raise self.label_file.error(cause, remedy, line)
        return trial, numbered[1]

    def _open(self, key: OutputKey, sheet: Sheet, response: Response | None) -> None:
        slots = len(sheet.criteria)
        self.outputs[key] = _OpenOutput(sheet, response, [None] * slots, [0] * slots, {})

    def _sheet(self, item_id: str, source: Source, line: int) -> Sheet:
        """An item's sheet, or the shared one if the item has no criteria of its own."""
        item = item_id if item_id in self.rubric.by_item else None
        if item not in self.rubric.by_item:
            remedy = "Give the output the `item_id` of its criteria"
            raise source.error(f"the rubric is per item, and has no criteria for {quote(item_id)}", remedy, line)
        if item not in self.sheets:
            self.sheets[item] = Sheet(self.rubric, item)
        return self.sheets[item]

    def _require_same_item(self, output_id: str, item_id: str, sheet: Sheet, line: int) -> None:
        if item_id != sheet.item and item_id in self.rubric.by_item:
            cause = f"gives the output {quote(output_id)} a second item, {quote(item_id)}"
            raise self.label_file.error(cause, "Give each item's output its own `output_id`, and one `item_id`", line)

    def _slots_by_name(self, sheet: Sheet, name: str, line: int) -> list[int]:
        """The slots for a label that gives a criterion's name or text. Criteria with equal texts share the label."""
        slots = sheet.slots_by_name.get(field_name(name), [])
        if len({sheet.criteria[slot].text for slot in slots}) == 1:
            return slots
        if slots:
            cause = f"{quote(name)} names several criteria"
            remedy = "Use the id: " + " or ".join(quote(sheet.criteria[slot].id) for slot in slots[:5])
        elif name in self.rubric.by_key or f"{sheet.item}/{name}" in self.rubric.by_key:
            cause, remedy = f"labels the group {quote(name)}", "Label its members; they give its score"
        else:
            scope = "the rubric" if sheet.item is None else f"the rubric of {quote(sheet.item)}"
            cause, remedy = f"the criterion {quote(name)} is not in {scope}", suggest(name, sheet.slots_by_id)
        raise self.label_file.error(cause, remedy, line)

    def _off_the_scale(self, written: Any, criterion: Criterion, line: int) -> EvalgateError:
        cause = f"the score for {quote(criterion.id)} is {quote(written)}"
        scale = f"Write a number from {criterion.low:g} to {criterion.high:g}"
        return self.label_file.error(cause, f"{scale}, or state the criterion's scale in the rubric", line)
